#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/client.h"

namespace tablecheck::cli {

// The flags that say which server to call, and how.
struct Remote {
  // No client if no server was named. `usual_timeout` applies unless --timeout was given.
  absl::StatusOr<std::optional<Client>> Connect(absl::Duration usual_timeout) const;

  std::optional<std::string> server;
  std::optional<double> timeout_seconds;
  bool tls = false;
  std::string tls_ca;
  std::string tls_cert;
  std::string tls_key;
  std::string token_file;
};

}  // namespace tablecheck::cli
