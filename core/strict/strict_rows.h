// The rules on rows and lists that the tools with hand-prepared tables share.
#pragma once

#include <cstddef>

#include "absl/status/status.h"
#include "core/base/error.h"
#include "core/engine/aggregation.h"
#include "core/wire/tables.h"

namespace tablecheck {

// Refuses a list at `path` that has fewer than `min` or more than `max` elements.
absl::Status CheckCount(size_t count, size_t min, size_t max, const RequestPath& path);

// Feeds the request's `rows` to `aggregation`, which was built from `plan`. Every cell of every row
// is checked, whether or not the plan names its column.
absl::Status AggregateRows(Tables& tables, const Plan& plan, Aggregation& aggregation);

}  // namespace tablecheck
