// The error envelope of docs/errors.md.
#pragma once

#include <string>

#include "absl/status/status.h"

namespace google::rpc {
class Status;
}

namespace tablecheck {

google::rpc::Status ToEnvelope(const absl::Status& status);
absl::Status FromEnvelope(const google::rpc::Status& envelope);
std::string ErrorJson(const absl::Status& status);

}  // namespace tablecheck
