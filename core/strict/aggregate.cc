#include "core/strict/checks.h"
#include "core/strict/whole_table.h"

namespace tablecheck {

absl::Status CheckAggregate(const v1::CheckAggregateRequest& request, Tables& tables,
                            v1::CheckAggregateResponse& response) {
  using Claim = v1::CheckAggregateRequest::Claim;
  using Response = v1::CheckAggregateResponse;
  // Each function's reason has that function's number.
  static_assert(int{Response::REASON_COUNT_STAR_MISMATCH} ==
                    int{v1::AGGREGATE_FUNCTION_COUNT_STAR} &&
                int{Response::REASON_MAX_MISMATCH} == int{v1::AGGREGATE_FUNCTION_MAX});
  const auto blame = [&](const Claim& claim) {
    response.set_reason(static_cast<Response::Reason>(claim.function()));
    response.mutable_first_discrepancy()->set_function(claim.function());
    if (claim.has_column()) response.mutable_first_discrepancy()->set_column(claim.column());
  };
  response.set_reference_version(kSetFunctionsReference);
  return CheckWholeTable(request, tables, response, PlanMeasure<Claim>, blame);
}

}  // namespace tablecheck
