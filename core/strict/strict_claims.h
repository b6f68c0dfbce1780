// The parts of a claim that the aggregate, group-by and count-distinct tools share.
#pragma once

#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/error.h"
#include "core/engine/aggregation.h"
#include "tablecheck/v1/common.pb.h"

namespace tablecheck {

inline constexpr std::string_view kSetFunctionsReference =
    "ISO/IEC 9075-2:2023 (SQL:2023) set functions and grouping, r58 JSON-rows profile 1.0.0";

absl::Status CheckColumnName(std::string_view name, const RequestPath& path);

absl::StatusOr<Measure> PlanMeasure(v1::AggregateFunction function,
                                    std::optional<std::string_view> column, const RequestPath& path,
                                    Plan& plan);

// `aggregate` is a message with a `function` and an optional `column`.
template <typename Aggregate>
absl::StatusOr<Measure> PlanMeasure(const Aggregate& aggregate, const RequestPath& path,
                                    Plan& plan) {
  std::optional<std::string_view> column;
  if (aggregate.has_column()) column = aggregate.column();
  return PlanMeasure(aggregate.function(), column, path, plan);
}

absl::StatusOr<Value> ParseClaimedValue(const v1::ClaimedValue& claimed, const RequestPath& path);

// Sets the `claimed` and `computed` of a discrepancy message.
template <typename Discrepancy>
void ReportValues(const v1::ClaimedValue& claimed, const Value& computed, Discrepancy& out) {
  if (claimed.has_number()) out.set_claimed(claimed.number());
  if (computed) out.set_computed(computed->ToString());
}

}  // namespace tablecheck
