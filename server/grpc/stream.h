#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include "server/calls/call.h"

namespace tablecheck::server {

// Each serves one call on a thread of its own, so that it holds up no other call. The
// reactor deletes itself.
grpc::ServerReadReactor<grpc::ByteBuffer>* StartAuditStream(Shared& shared,
                                                            grpc::CallbackServerContext& context,
                                                            grpc::ByteBuffer& response);
grpc::ServerReadReactor<grpc::ByteBuffer>* StartQueryStream(Shared& shared,
                                                            grpc::CallbackServerContext& context,
                                                            grpc::ByteBuffer& response);
grpc::ServerReadReactor<grpc::ByteBuffer>* StartReportStream(Shared& shared,
                                                             grpc::CallbackServerContext& context,
                                                             grpc::ByteBuffer& response);

}  // namespace tablecheck::server
