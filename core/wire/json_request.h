// The JSON codec. It rules on shape alone, which it learns from the request message's descriptor.
#pragma once

#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/wire/tables.h"
#include "google/protobuf/message.h"

namespace tablecheck {

// Fills `request` with all of `body` but its tables, then calls `check`, during which the tables
// can be scanned. Not reentrant: each thread keeps one parser.
absl::Status WithJsonRequest(std::string_view body, google::protobuf::Message& request,
                             absl::FunctionRef<absl::Status(Tables&)> check);

}  // namespace tablecheck
