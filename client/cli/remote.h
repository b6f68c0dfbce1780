#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/client.h"

namespace tablecheck::cli {

// A Client, for a program that loads gRPC only if it calls a server.
class Connection {
 public:
  template <typename Send>
  using Produce = absl::FunctionRef<absl::Status(Send)>;

  virtual ~Connection() = default;

  virtual absl::Status Call(const google::protobuf::Message& request,
                            google::protobuf::Message& response) const = 0;
  virtual absl::StatusOr<v1::AuditTableResponse> StreamAudit(
      Produce<Client::Send> produce) const = 0;
  virtual absl::StatusOr<v1::CheckQueryResponse> StreamQuery(
      Produce<Client::SendQuery> produce) const = 0;
  virtual absl::StatusOr<v1::CheckReportResponse> StreamReport(
      Produce<Client::SendReport> produce) const = 0;
};

struct RemoteModule {
  static constexpr const char* kName = "remote";

  std::unique_ptr<Connection> (*connect)(const std::string& address, const ClientOptions& options);
};

// The flags that say which server to call, and how.
struct Remote {
  // Null if no server was named. `usual_timeout` applies unless --timeout was given.
  absl::StatusOr<std::unique_ptr<Connection>> Connect(absl::Duration usual_timeout) const;

  std::optional<std::string> server;
  std::optional<double> timeout_seconds;
  bool tls = false;
  std::string tls_ca;
  std::string tls_cert;
  std::string tls_key;
  std::string token_file;
};

}  // namespace tablecheck::cli
