#include "server/grpc/call.h"

#include "core/base/error.h"
#include "core/wire/envelope.h"
#include "core/wire/typed_rows.h"
#include "core/wire/wire_fields.h"
#include "google/rpc/status.pb.h"

namespace tablecheck::server {

namespace {

std::string_view HeaderOf(const grpc::CallbackServerContext& context, const char* name) {
  const auto found = context.client_metadata().find(name);
  if (found == context.client_metadata().end()) return "";
  return {found->second.data(), found->second.size()};
}

}  // namespace

GrpcCall::GrpcCall(Shared& shared, grpc::CallbackServerContext& context, const Tool* tool)
    : Call(shared, "grpc", tool, HeaderOf(context, "x-request-id")),
      context_(context),
      memory_(shared.grpc_requests) {}

absl::Status GrpcCall::Admit() const { return Call::Admit(HeaderOf(context_, "authorization")); }

std::string_view GrpcCall::json_encoding() const { return HeaderOf(context_, "x-json-encoding"); }

absl::Status GrpcCall::TakeMemory(size_t bytes) {
  return bytes <= kUnmeteredBytes || memory_.GrowTo(bytes) ? absl::OkStatus()
                                                           : ServerBusy("memory");
}

grpc::Status GrpcCall::End(absl::StatusOr<Outcome> result, grpc::ByteBuffer& reply) {
  memory_.Release();
  if (const absl::Status room = result.ok() ? TakeMemory(reply.Length()) : result.status();
      !room.ok()) {
    result = room;
    reply.Clear();
  }
  Call::End(result);
  // Leading metadata would stop a gateway from retrying a refused call.
  context_.AddTrailingMetadata("x-request-id", request_id());
  if (result.ok()) return grpc::Status::OK;
  const google::rpc::Status envelope = ToEnvelope(result.status());
  return {static_cast<grpc::StatusCode>(envelope.code()), envelope.message(),
          envelope.SerializeAsString()};
}

absl::Status ParseRequest(std::string_view bytes, google::protobuf::Message& request) {
  if (!ElementLimit().Admits(bytes, *request.GetDescriptor())) {
    return Refusal(kLimitExceeded, "", "the message has more fields than any request needs");
  }
  return request.ParseFromString(bytes) ? absl::OkStatus() : CorruptMessage();
}

void SerializeResponse(const google::protobuf::Message& response, grpc::ByteBuffer& bytes) {
  grpc_slice raw = grpc_slice_malloc(response.ByteSizeLong());
  std::ignore = response.SerializeWithCachedSizesToArray(GRPC_SLICE_START_PTR(raw));
  const grpc::Slice slice(raw, grpc::Slice::STEAL_REF);
  bytes = grpc::ByteBuffer(&slice, 1);
}

}  // namespace tablecheck::server
