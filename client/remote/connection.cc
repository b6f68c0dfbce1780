// The command's module for gRPC.
#include <openssl/crypto.h>

#include "client/cli/remote.h"

namespace tablecheck::cli {
namespace {

class GrpcConnection final : public Connection {
 public:
  GrpcConnection(const std::string& address, const ClientOptions& options)
      : client_(address, options) {}

  absl::Status Call(const google::protobuf::Message& request,
                    google::protobuf::Message& response) const override {
    return client_.Call(request, response);
  }
  absl::StatusOr<v1::AuditTableResponse> StreamAudit(Produce<Client::Send> produce) const override {
    return client_.StreamAudit(produce);
  }
  absl::StatusOr<v1::CheckQueryResponse> StreamQuery(
      Produce<Client::SendQuery> produce) const override {
    return client_.StreamQuery(produce);
  }
  absl::StatusOr<v1::CheckReportResponse> StreamReport(
      Produce<Client::SendReport> produce) const override {
    return client_.StreamReport(produce);
  }

 private:
  Client client_;
};

std::unique_ptr<Connection> Connect(const std::string& address, const ClientOptions& options) {
  // gRPC's threads outlive main, so OpenSSL must not free its state under them.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  return std::make_unique<GrpcConnection>(address, options);
}

}  // namespace

extern "C" const RemoteModule tablecheck_remote{Connect};

}  // namespace tablecheck::cli
