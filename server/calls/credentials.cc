#include "server/calls/credentials.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"
#include "core/base/read_file.h"

namespace tablecheck::server {
namespace {

// An empty file must not pass for a flag that was not given.
absl::StatusOr<std::string> ReadIfGiven(const std::string& path) {
  if (path.empty()) return "";
  TC_ASSIGN_OR_RETURN(std::string text, ReadFile(path));
  if (!absl::StripAsciiWhitespace(text).empty()) return text;
  return absl::InvalidArgumentError(absl::StrCat(path, " is empty"));
}

}  // namespace

absl::StatusOr<Credentials> Credentials::Load(const Options& options) {
  Credentials credentials;
  TC_ASSIGN_OR_RETURN(credentials.certificate_chain, ReadIfGiven(options.tls_cert));
  TC_ASSIGN_OR_RETURN(credentials.private_key, ReadIfGiven(options.tls_key));
  TC_ASSIGN_OR_RETURN(credentials.client_ca, ReadIfGiven(options.tls_client_ca));
  TC_ASSIGN_OR_RETURN(const std::string tokens, ReadIfGiven(options.token_file));
  for (const std::string_view line :
       absl::StrSplit(absl::StripPrefix(tokens, "\xEF\xBB\xBF"), '\n', absl::SkipWhitespace())) {
    credentials.token_digests_.push_back(DigestOf(absl::StripAsciiWhitespace(line)));
  }
  if (!tokens.empty() && credentials.token_digests_.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(options.token_file, " has no token"));
  }
  return credentials;
}

// Digests have one length, so comparing them does not give away a token's.
Credentials::Digest Credentials::DigestOf(std::string_view token) {
  Digest digest{};
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), digest.data());
  return digest;
}

bool Credentials::Accepts(std::string_view authorization) const {
  if (token_digests_.empty()) return true;
  constexpr std::string_view kScheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(authorization, kScheme)) return false;
  const Digest offered = DigestOf(absl::StripAsciiWhitespace(authorization.substr(kScheme.size())));
  bool accepted = false;
  for (const Digest& digest : token_digests_) {
    accepted |= CRYPTO_memcmp(digest.data(), offered.data(), digest.size()) == 0;
  }
  return accepted;
}

}  // namespace tablecheck::server
