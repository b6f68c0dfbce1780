// Translates between a gRPC call's metadata and status and ours.
#pragma once

#include <grpcpp/server_context.h>

#include "server/calls/call.h"

namespace tablecheck::server {

// It is in flight until gRPC is done with it, so that shutdown waits for its reply.
class GrpcCall : public Call {
 public:
  GrpcCall(Shared& shared, grpc::CallbackServerContext& context, const Tool* tool);

  absl::Status Admit() const;
  // The Content-Encoding of the body that a gateway has put in the request's `json`.
  std::string_view json_encoding() const;
  // For the request while it is checked, and then for the reply until the peer has taken it.
  absl::Status TakeMemory(size_t bytes);

  // Ends the call, and gives the status to finish it with. `reply` is dropped if that is an error.
  grpc::Status End(absl::StatusOr<Outcome> result, grpc::ByteBuffer& reply);

 private:
  grpc::CallbackServerContext& context_;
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
absl::Status ParseRequest(std::string_view bytes, google::protobuf::Message& request);

void SerializeResponse(const google::protobuf::Message& response, grpc::ByteBuffer& bytes);

}  // namespace tablecheck::server
