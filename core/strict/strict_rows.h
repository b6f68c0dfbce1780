// The rules on rows and lists that the tools with hand-prepared tables share.
#pragma once

#include "absl/status/statusor.h"
#include "core/base/error.h"
#include "core/engine/aggregation.h"
#include "core/wire/tables.h"

namespace tablecheck {

// The aggregates of the request's `rows`. Every cell of every row is checked, whether or not the
// plan names its column. `plan` must outlive the result.
absl::StatusOr<Aggregation> AggregateRows(Tables& tables, const Plan& plan, Budget& budget);

}  // namespace tablecheck
