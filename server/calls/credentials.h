#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/calls/options.h"

namespace tablecheck::server {

// The server's certificates and the tokens that it accepts, read once at start-up.
class Credentials {
 public:
  static absl::StatusOr<Credentials> Load(const Options& options);

  // Whether this Authorization header may call. The time taken says nothing about any token.
  bool Accepts(std::string_view authorization) const;

  // In PEM; empty if not given.
  std::string certificate_chain;
  std::string private_key;
  std::string client_ca;

 private:
  using Digest = std::array<unsigned char, 32>;
  static Digest DigestOf(std::string_view token);

  std::vector<Digest> token_digests_;
};

}  // namespace tablecheck::server
