#include "core/wire/rpc_names.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace tablecheck {

namespace pb = google::protobuf;

const pb::MethodDescriptor* FindMethodTaking(const pb::Descriptor& request) {
  // buf lint holds every request's name to its method's.
  const pb::MethodDescriptor* method =
      pb::DescriptorPool::generated_pool()->FindMethodByName(absl::StrCat(
          "tablecheck.v1.TableCheckService.", absl::StripSuffix(request.name(), "Request")));
  return method != nullptr && method->input_type() == &request ? method : nullptr;
}

std::string RpcPath(const pb::MethodDescriptor& method) {
  return absl::StrCat("/", method.service()->full_name(), "/", method.name());
}

}  // namespace tablecheck
