// A C++ client for a tablecheck server. This is the project's only public header.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "tablecheck/v1/service.pb.h"

namespace grpc {
class Channel;
class ClientContext;
}  // namespace grpc

namespace tablecheck {

struct ClientOptions {
  // Each call's deadline, from its start.
  absl::Duration timeout = absl::Seconds(30);
  // TLS is also used if any of the PEM texts is given. Without `ca_pem`, the system's roots apply.
  bool tls = false;
  std::string ca_pem;
  std::string certificate_pem;
  std::string key_pem;
  std::string bearer_token;
};

// Why the server would not give a verdict.
struct RefusalDetails {
  std::string cause;  // Such as "non_numeric_value".
  std::string path;   // A JSON pointer into the request.
};

// The details of an error from Client, if the server gave any.
std::optional<RefusalDetails> GetRefusalDetails(const absl::Status& status);

// Safe to use from any number of threads. It connects on the first call. A wrong claim is an OK
// status and a response whose `valid` is false.
class Client {
 public:
  // `address` is HOST:PORT. Calls take turns among the host's addresses.
  explicit Client(const std::string& address, ClientOptions options = {});

  // Calls the RPC that takes `request`, such as a v1::CheckAggregateRequest. `response` must be of
  // that RPC's response type.
  absl::Status Call(const google::protobuf::Message& request,
                    google::protobuf::Message& response) const;

  // Sends one message of a stream. False means that the call is over, and sending should stop.
  using Send = absl::FunctionRef<bool(const v1::StreamAuditRequest&)>;

  // Calls StreamAudit with the messages that `produce` sends. If `produce` fails, the call is
  // cancelled and that error is returned.
  absl::StatusOr<v1::AuditTableResponse> StreamAudit(
      absl::FunctionRef<absl::Status(Send)> produce) const;

  // The same for StreamQuery.
  using SendQuery = absl::FunctionRef<bool(const v1::StreamQueryRequest&)>;
  absl::StatusOr<v1::CheckQueryResponse> StreamQuery(
      absl::FunctionRef<absl::Status(SendQuery)> produce) const;

  // The same for StreamReport.
  using SendReport = absl::FunctionRef<bool(const v1::StreamReportRequest&)>;
  absl::StatusOr<v1::CheckReportResponse> StreamReport(
      absl::FunctionRef<absl::Status(SendReport)> produce) const;

 private:
  template <typename Request, typename Response>
  absl::Status Stream(
      absl::FunctionRef<absl::Status(absl::FunctionRef<bool(const Request&)>)> produce,
      Response& response) const;
  void Prepare(grpc::ClientContext& context) const;

  ClientOptions options_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace tablecheck
