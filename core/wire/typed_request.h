// Holds a typed request to the rules that the JSON codec applies to text.
#pragma once

#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/error.h"
#include "core/wire/tables.h"
#include "google/protobuf/message.h"

namespace tablecheck {

// A request message's bytes, with its rows set apart and not yet parsed. It borrows them.
struct SplitMessage {
  struct Row {
    int field_number;
    std::string_view bytes;
  };

  // Fills `request` with all but its tables.
  static absl::StatusOr<SplitMessage> Parse(std::string_view bytes,
                                            google::protobuf::Message& request);

  const google::protobuf::Message& parameters;
  std::vector<Row> rows;
};

// Refuses unknown fields, unset enums and a request whose compact JSON would pass kMaxInputBytes.
// Otherwise calls `check`, during which the request's tables can be scanned.
absl::Status WithTypedRequest(const SplitMessage& request,
                              absl::FunctionRef<absl::Status(Tables&)> check);

// The same rules for a message with no tables, which stands at `path`.
absl::Status CheckTypedPart(const google::protobuf::Message& part, const RequestPath& path);

absl::Status InputTooLarge();

}  // namespace tablecheck
