#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "absl/strings/str_cat.h"
#include "server/calls/listener.h"
#include "server/grpc/service.h"

namespace tablecheck::server {
namespace {

constexpr int kMaxStreamsPerConnection = 1024;
// A client looks for new replicas only when a connection ends. Its calls are left to finish.
constexpr int kMaxConnectionAgeMs = 5 * 60 * 1000;
constexpr int kMaxReflectionThreads = 16;
constexpr std::chrono::milliseconds kLastRepliesTime(50);

std::shared_ptr<grpc::ServerCredentials> ToGrpc(const Credentials& credentials) {
  if (credentials.certificate_chain.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions tls(
      credentials.client_ca.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                    : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  tls.pem_root_certs = credentials.client_ca;
  tls.pem_key_cert_pairs.push_back({credentials.private_key, credentials.certificate_chain});
  return grpc::SslServerCredentials(tls);
}

void SetLimits(const Options& options, grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(kMaxLargeMessageBytes);
  // When gRPC's own quota fills it fails health checks too, so it is only a backstop behind ours.
  builder.SetResourceQuota(grpc::ResourceQuota()
                               .Resize(2 * options.max_resident_bytes())
                               .SetMaxThreads(kMaxReflectionThreads));
  for (const auto& [name, value] : std::initializer_list<std::pair<const char*, int>>{
           // Otherwise a second server would silently share the port.
           {GRPC_ARG_ALLOW_REUSEPORT, 0},
           // gRPC would inflate all of a message before it looked at its size, so calls do that.
           {GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0},
           {GRPC_ARG_MAX_ALLOWED_INCOMING_CONNECTIONS, options.max_connections},
           {GRPC_ARG_MAX_CONCURRENT_STREAMS, kMaxStreamsPerConnection},
           {GRPC_ARG_MAX_METADATA_SIZE, kMaxHeaderBytes},
           {GRPC_ARG_ABSOLUTE_MAX_METADATA_SIZE, kMaxHeaderBytes},
           {GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, options.peer_timeout_seconds * 1000},
           {GRPC_ARG_MAX_CONNECTION_IDLE_MS, options.idle_timeout_seconds * 1000},
           {GRPC_ARG_MAX_CONNECTION_AGE_MS, kMaxConnectionAgeMs},
           {GRPC_ARG_KEEPALIVE_TIME_MS, options.idle_timeout_seconds * 1000},
           {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, options.peer_timeout_seconds * 1000},
       }) {
    builder.AddChannelArgument(name, value);
  }
}

class GrpcListener final : public Listener {
 public:
  GrpcListener(std::unique_ptr<grpc::Service> service, std::unique_ptr<grpc::Server> server)
      : service_(std::move(service)), server_(std::move(server)) {
    server_->GetHealthCheckService()->SetServingStatus("tablecheck.v1.TableCheckService", true);
  }
  ~GrpcListener() override {
    server_->Shutdown(std::chrono::system_clock::now() + kLastRepliesTime);
  }

  void ReportNotServing() override { server_->GetHealthCheckService()->Shutdown(); }

 private:
  std::unique_ptr<grpc::Service> service_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> ListenForGrpc(Shared& shared, Address& address) {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  std::unique_ptr<grpc::Service> service = NewGrpcService(shared);
  grpc::ServerBuilder builder;
  SetLimits(shared.options, builder);
  int port = 0;
  builder.AddListeningPort(address.ToString(), ToGrpc(shared.credentials), &port);
  builder.RegisterService(service.get());
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) {
    return absl::UnavailableError(absl::StrCat("cannot listen for gRPC on ", address.ToString(),
                                               ": the address is already in use, or not ours"));
  }
  address.port = port;
  return std::make_unique<GrpcListener>(std::move(service), std::move(server));
}

}  // namespace tablecheck::server
