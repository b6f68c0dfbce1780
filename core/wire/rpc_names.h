// Finds RPCs by their messages, so that no transport or client keeps a list of its own.
#pragma once

#include <string>

#include "google/protobuf/descriptor.h"

namespace tablecheck {

// Null unless `request` is the request type of an RPC of TableCheckService.
const google::protobuf::MethodDescriptor* FindMethodTaking(
    const google::protobuf::Descriptor& request);

// "/package.Service/Method"
std::string RpcPath(const google::protobuf::MethodDescriptor& method);

}  // namespace tablecheck
