#include <vector>

#include "core/checks/checks.h"
#include "core/checks/strict_claims.h"
#include "core/checks/strict_rows.h"

namespace tablecheck {

using Response = v1::CheckAggregateResponse;

// Each function's reason has that function's number.
static_assert(int{Response::REASON_COUNT_STAR_MISMATCH} == int{v1::AGGREGATE_FUNCTION_COUNT_STAR} &&
              int{Response::REASON_MAX_MISMATCH} == int{v1::AggregateFunction_MAX});

absl::Status CheckAggregate(const v1::CheckAggregateRequest& request, Tables& tables,
                            Response& response) {
  const RequestPath claims_path = kRequest.Member("claims");
  TC_RETURN_IF_ERROR(CheckCount(request.claims_size(), 1, kMaxClaims, claims_path));
  Plan plan;
  std::vector<Measure> measures;
  std::vector<Value> claimed;
  for (const auto& claim : request.claims()) {
    const RequestPath path = claims_path.Element(measures.size());
    TC_ASSIGN_OR_RETURN(measures.emplace_back(), PlanMeasure(claim, path, plan));
    TC_ASSIGN_OR_RETURN(claimed.emplace_back(),
                        ParseClaimedValue(claim.value(), path.Member("value")));
  }
  Aggregation aggregation(plan);
  TC_RETURN_IF_ERROR(AggregateRows(tables, plan, aggregation));

  response.set_reference_version(kSetFunctionsReference);
  for (int i = 0; i < request.claims_size(); ++i) {
    response.set_claims_checked(i + 1);
    const Value computed = aggregation.Result(0, measures[i]);
    if (computed == claimed[i]) continue;
    const auto& claim = request.claims(i);
    response.set_reason(static_cast<Response::Reason>(claim.function()));
    Response::Discrepancy& discrepancy = *response.mutable_first_discrepancy();
    discrepancy.set_claim_index(i);
    discrepancy.set_function(claim.function());
    if (claim.has_column()) discrepancy.set_column(claim.column());
    ReportValues(claim.value(), computed, discrepancy);
    return absl::OkStatus();
  }
  response.set_valid(true);
  return absl::OkStatus();
}

}  // namespace tablecheck
