#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/calls/call.h"

namespace tablecheck::server {

// A resolved HOST:PORT. Port 0 asks for any free port.
struct Address {
  std::string ToString() const {
    return (ip.find(':') == std::string::npos ? ip : "[" + ip + "]") + ":" + std::to_string(port);
  }

  std::string ip;
  uint16_t port = 0;
  bool is_loopback = false;
};

absl::StatusOr<Address> ResolveAddress(const std::string& text);

// Serves from its creation. Destroying it drops whatever is still in flight.
class Listener {
 public:
  virtual ~Listener() = default;
  virtual void ReportNotServing() {}
};

// Both set `address.port` to the port that they got.
absl::StatusOr<std::unique_ptr<Listener>> ListenForGrpc(Shared& shared, Address& address);
absl::StatusOr<std::unique_ptr<Listener>> ListenForHttp(Shared& shared, Address& address);

}  // namespace tablecheck::server
