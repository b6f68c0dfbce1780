// Why a check that does not fit in memory cannot go on by parts.
#pragma once

#include <optional>
#include <string_view>

#include "absl/status/status.h"

namespace tablecheck::query {

// Where parts might not give the verdict of the whole. It has no cause, so it ends the attempt
// under every method and reading. `reason` follows "since".
absl::Status CannotSplit(std::string_view reason);
absl::Status CannotSplitColumn(std::string_view name, std::string_view reason);
// If it is one of those.
std::optional<std::string_view> ReasonNotToSplit(const absl::Status& status);
// What to say of an attempt by parts that failed, given the refusal that led to it.
absl::Status AfterParts(const absl::Status& by_parts, const absl::Status& in_memory);
// Of a write to a temporary file.
absl::Status AsLackOfDisk(const absl::Status& status);

}  // namespace tablecheck::query
