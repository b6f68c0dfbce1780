// Translates between a gRPC call's metadata and status and ours.
#pragma once

#include <grpcpp/server_context.h>

#include "server/call.h"

namespace tablecheck::server {

class GrpcCall {
 public:
  GrpcCall(Shared& shared, grpc::CallbackServerContext& context, const Tool* tool, Quota& quota)
      : context_(context), call_(shared, "grpc", tool, Header("x-request-id")), slot_(quota) {}

  // Authenticates the call and takes one slot of the quota, which holds `what`.
  absl::Status Admit(std::string_view what);

  // Ends the call, and gives the status to finish it with.
  grpc::Status End(const absl::StatusOr<Outcome>& result);

 private:
  std::string_view Header(const char* name) const;

  grpc::CallbackServerContext& context_;
  Call call_;
  Quota::Share slot_;
};

// Parses a request that gRPC has left as bytes, so that a malformed one gets our error and not its.
absl::Status ParseRequest(const grpc::ByteBuffer& bytes, google::protobuf::Message& request);

void SerializeResponse(const google::protobuf::Message& response, grpc::ByteBuffer& bytes);

}  // namespace tablecheck::server
