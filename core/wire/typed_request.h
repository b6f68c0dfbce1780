// Holds a typed request to the rules that the JSON codec applies to text.
#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/base/error.h"
#include "core/wire/split_message.h"
#include "core/wire/tables.h"
#include "google/protobuf/message.h"

namespace tablecheck {

// Refuses unknown fields, unset enums and a request whose compact JSON would be too large.
// Otherwise calls `check`, during which the request's tables can be scanned.
absl::Status WithTypedRequest(const SplitMessage& request,
                              absl::FunctionRef<absl::Status(Tables&)> check);

// The same rules for a message with no tables, which stands at `path`.
absl::Status CheckTypedPart(const google::protobuf::Message& part, const RequestPath& path);

}  // namespace tablecheck
