#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "server/calls/call.h"

namespace tablecheck::server {

// TableCheckService, with one method for each row of the table of tools.
std::unique_ptr<grpc::Service> NewGrpcService(Shared& shared);

}  // namespace tablecheck::server
