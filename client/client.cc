#include "client/client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/wire/envelope.h"
#include "core/wire/rpc_names.h"
#include "google/rpc/status.pb.h"
#include "tablecheck/v1/service.grpc.pb.h"

namespace tablecheck {
namespace {

namespace pb = google::protobuf;

// A reply can repeat a long key many times, and so be far larger than its request.
constexpr int kMaxReplyBytes = 256 << 20;

std::shared_ptr<grpc::Channel> Connect(const std::string& address, const ClientOptions& options) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxReplyBytes);
  // By default, every call would go to the first of a name's addresses.
  arguments.SetLoadBalancingPolicyName("round_robin");
  const bool tls = options.tls || !options.ca_pem.empty() || !options.certificate_pem.empty() ||
                   !options.key_pem.empty();
  return grpc::CreateCustomChannel(
      address,
      tls ? grpc::SslCredentials({options.ca_pem, options.key_pem, options.certificate_pem})
          : grpc::InsecureChannelCredentials(),
      arguments);
}

auto Start(v1::TableCheckService::Stub& stub, grpc::ClientContext& context,
           v1::StreamAuditResponse& response) {
  return stub.StreamAudit(&context, &response);
}

auto Start(v1::TableCheckService::Stub& stub, grpc::ClientContext& context,
           v1::StreamQueryResponse& response) {
  return stub.StreamQuery(&context, &response);
}

auto Start(v1::TableCheckService::Stub& stub, grpc::ClientContext& context,
           v1::StreamReportResponse& response) {
  return stub.StreamReport(&context, &response);
}

absl::Status FromGrpc(const grpc::Status& status) {
  google::rpc::Status envelope;
  if (envelope.ParseFromString(status.error_details()) && envelope.code() != 0 && !status.ok()) {
    return FromEnvelope(envelope);
  }
  if (status.error_code() == grpc::UNAVAILABLE) {
    return Refusal(kNoServer, "", status.error_message());
  }
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

}  // namespace

std::optional<RefusalDetails> GetRefusalDetails(const absl::Status& status) {
  if (CauseOf(status).empty()) return std::nullopt;
  return RefusalDetails{CauseOf(status), PathOf(status)};
}

Client::Client(const std::string& address, ClientOptions options)
    : options_(std::move(options)), channel_(Connect(address, options_)) {}

void Client::Prepare(grpc::ClientContext& context) const {
  context.set_deadline(absl::ToChronoTime(absl::Now() + options_.timeout));
  if (!options_.bearer_token.empty()) {
    context.AddMetadata("authorization", "Bearer " + options_.bearer_token);
  }
}

absl::Status Client::Call(const pb::Message& request, pb::Message& response) const {
  const pb::MethodDescriptor* method = FindMethodTaking(*request.GetDescriptor());
  if (method == nullptr || method->client_streaming() ||
      method->output_type() != response.GetDescriptor()) {
    return absl::InvalidArgumentError(absl::StrCat("no unary RPC takes ", request.GetTypeName(),
                                                   " and returns ", response.GetTypeName()));
  }
  grpc::ClientContext context;
  Prepare(context);
  // The generated stub has a function for each RPC, and this call is chosen as the program runs.
  grpc::CompletionQueue queue;
  const auto call = grpc::TemplatedGenericStub<pb::Message, pb::Message>(channel_).PrepareUnaryCall(
      &context, RpcPath(*method), request, &queue);
  call->StartCall();
  grpc::Status status;
  call->Finish(&response, &status, &status);
  void* tag = nullptr;
  bool is_ok = false;
  queue.Next(&tag, &is_ok);
  return FromGrpc(status);
}

template <typename Request, typename Response>
absl::Status Client::Stream(
    absl::FunctionRef<absl::Status(absl::FunctionRef<bool(const Request&)>)> produce,
    Response& response) const {
  grpc::ClientContext context;
  Prepare(context);
  v1::TableCheckService::Stub stub(channel_);
  const auto writer = Start(stub, context, response);
  bool is_open = true;
  const absl::Status produced =
      produce([&](const Request& request) { return is_open = is_open && writer->Write(request); });
  // If the server ended the call first, its reason is the one that matters.
  const bool gave_up = !produced.ok() && is_open;
  if (gave_up) {
    context.TryCancel();
  } else {
    writer->WritesDone();
  }
  const absl::Status finished = FromGrpc(writer->Finish());
  return gave_up ? produced : finished;
}

absl::StatusOr<v1::AuditTableResponse> Client::StreamAudit(
    absl::FunctionRef<absl::Status(Send)> produce) const {
  v1::StreamAuditResponse response;
  TC_RETURN_IF_ERROR(Stream(produce, response));
  return std::move(*response.mutable_result());
}

absl::StatusOr<v1::CheckQueryResponse> Client::StreamQuery(
    absl::FunctionRef<absl::Status(SendQuery)> produce) const {
  v1::StreamQueryResponse response;
  TC_RETURN_IF_ERROR(Stream(produce, response));
  return std::move(*response.mutable_result());
}

absl::StatusOr<v1::CheckReportResponse> Client::StreamReport(
    absl::FunctionRef<absl::Status(SendReport)> produce) const {
  v1::StreamReportResponse response;
  TC_RETURN_IF_ERROR(Stream(produce, response));
  return std::move(*response.mutable_result());
}

}  // namespace tablecheck
