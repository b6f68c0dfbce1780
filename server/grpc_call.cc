#include "server/grpc_call.h"

#include <grpcpp/support/proto_buffer_reader.h>

#include "core/base/error.h"
#include "core/wire/envelope.h"
#include "core/wire/typed_rows.h"
#include "google/rpc/status.pb.h"

namespace tablecheck::server {

std::string_view GrpcCall::Header(const char* name) const {
  const auto found = context_.client_metadata().find(name);
  if (found == context_.client_metadata().end()) return "";
  return {found->second.data(), found->second.size()};
}

absl::Status GrpcCall::TakeRoom(std::string_view what, size_t request_bytes) {
  if (!slot_.GrowTo(1)) return ServerBusy(what);
  return request_bytes <= kUnmeteredBytes || memory_.GrowTo(request_bytes) ? absl::OkStatus()
                                                                           : ServerBusy("memory");
}

grpc::Status GrpcCall::End(const absl::StatusOr<Outcome>& result) {
  call_.End(result);
  // Leading metadata would stop a gateway from retrying a refused call.
  context_.AddTrailingMetadata("x-request-id", call_.request_id());
  if (result.ok()) return grpc::Status::OK;
  const google::rpc::Status envelope = ToEnvelope(result.status());
  return {static_cast<grpc::StatusCode>(envelope.code()), envelope.message(),
          envelope.SerializeAsString()};
}

absl::Status ParseRequest(const grpc::ByteBuffer& bytes, google::protobuf::Message& request) {
  grpc::ByteBuffer shared_bytes(bytes);
  grpc::ProtoBufferReader reader(&shared_bytes);
  if (reader.status().ok() && request.ParseFromZeroCopyStream(&reader)) return absl::OkStatus();
  return CorruptMessage();
}

void SerializeResponse(const google::protobuf::Message& response, grpc::ByteBuffer& bytes) {
  grpc_slice raw = grpc_slice_malloc(response.ByteSizeLong());
  std::ignore = response.SerializeWithCachedSizesToArray(GRPC_SLICE_START_PTR(raw));
  const grpc::Slice slice(raw, grpc::Slice::STEAL_REF);
  bytes = grpc::ByteBuffer(&slice, 1);
}

}  // namespace tablecheck::server
