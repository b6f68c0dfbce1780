// The Model Context Protocol's messages, apart from how they travel.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "client/mcp/roots.h"
#include "core/wire/json_members.h"

namespace tablecheck::mcp {

// Serves one client, from one thread. A request that names its protocol version is answered in
// that version; any other needs the older `initialize` handshake first.
class Connection {
 public:
  explicit Connection(Roots roots) : roots_(std::move(roots)) {}

  // The response as one line of JSON, unless the message needs none. `message` is an error if it
  // could not be read.
  std::optional<std::string> Answer(const absl::StatusOr<std::string_view>& message);

 private:
  // These give the response's "result" or "error" member.
  std::string Dispatch(std::string_view method, const JsonMembers& params);
  std::string Initialize(const JsonMembers& params);
  std::string Call(const JsonMembers& params, bool is_stateless) const;

  Roots roots_;
  bool has_shaken_hands_ = false;
};

}  // namespace tablecheck::mcp
