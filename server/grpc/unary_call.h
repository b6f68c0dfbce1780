#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include <functional>

#include "server/calls/call.h"

namespace tablecheck::server {

struct UnaryMethod {
  const Tool* tool;  // Null for a method that runs none.
  // `request` is not compressed. Only a tool is given one that is not a message.
  std::function<absl::StatusOr<Outcome>(const Body& request, grpc::ByteBuffer& response,
                                        const Resources&)>
      run;
};

// Serves one unary call as the stream of one message that it is on the wire. gRPC's own unary
// handler would wait for that message for ever, and before any token is checked. The reactor
// deletes itself.
grpc::ServerReadReactor<grpc::ByteBuffer>* StartUnaryCall(Shared& shared, const UnaryMethod& method,
                                                          grpc::CallbackServerContext& context,
                                                          grpc::ByteBuffer& response);

}  // namespace tablecheck::server
