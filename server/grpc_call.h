// Translates between a gRPC call's metadata and status and ours.
#pragma once

#include <grpcpp/server_context.h>

#include "server/call.h"

namespace tablecheck::server {

class GrpcCall {
 public:
  GrpcCall(Shared& shared, grpc::CallbackServerContext& context, const Tool* tool, Quota& quota)
      : context_(context),
        call_(shared, "grpc", tool, Header("x-request-id")),
        slot_(quota),
        memory_(shared.grpc_requests) {}

  absl::Status Admit() const { return call_.Admit(Header("authorization")); }

  // Takes one slot of the quota, which holds `what`, and memory for a request.
  absl::Status TakeRoom(std::string_view what, size_t request_bytes);

  // Ends the call, and gives the status to finish it with.
  grpc::Status End(const absl::StatusOr<Outcome>& result);

 private:
  std::string_view Header(const char* name) const;

  grpc::CallbackServerContext& context_;
  Call call_;
  Quota::Share slot_;
  Quota::Share memory_;
};

// A request's bytes, in one piece.
class WholeRequest {
 public:
  explicit WholeRequest(const grpc::ByteBuffer& pieces) {
    if (!pieces.TrySingleSlice(&slice_).ok()) std::ignore = pieces.DumpToSingleSlice(&slice_);
  }
  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(slice_.begin()), slice_.size()};
  }

 private:
  grpc::Slice slice_;
};

// Parses a request that gRPC has left as bytes, so that a malformed one gets our error and not its.
absl::Status ParseRequest(const grpc::ByteBuffer& bytes, google::protobuf::Message& request);

void SerializeResponse(const google::protobuf::Message& response, grpc::ByteBuffer& bytes);

}  // namespace tablecheck::server
