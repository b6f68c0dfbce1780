// The Model Context Protocol's messages, apart from how they travel.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "client/mcp/offer.h"
#include "client/mcp/roots.h"
#include "client/mcp/running_calls.h"
#include "core/wire/json_members.h"

namespace tablecheck::mcp {

// Serves one client, from one thread. A request that names its protocol version is answered in
// that version; any other needs the older `initialize` handshake first.
class Connection {
 public:
  Connection(Roots roots, Offer offer, Send send)
      : roots_(std::move(roots)), offer_(std::move(offer)), calls_(std::move(send)) {}

  // Sends the response now or later, unless the message needs none. `message` is an error if it
  // could not be read. The destructor waits for the later ones.
  void Take(const absl::StatusOr<std::string_view>& message);
  // For the end of its input.
  void Close() { calls_.Close(); }
  // For a client that has gone.
  void CancelAll() { calls_.CancelAll(); }

 private:
  std::optional<std::string> Answer(const absl::StatusOr<std::string_view>& message);
  // These give the response's "result" or "error" member, or nothing if that is to come later.
  std::string Dispatch(std::string_view id, std::string_view method, const JsonMembers& params);
  std::string Initialize(const JsonMembers& params);
  std::string Call(std::string_view id, const JsonMembers& params, bool is_stateless);

  Roots roots_;
  Offer offer_;
  bool has_shaken_hands_ = false;
  RunningCalls calls_;
};

}  // namespace tablecheck::mcp
