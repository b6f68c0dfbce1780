// What the aggregate and count-distinct tools share: claims about a whole table, taken in order.

#pragma once

#include <vector>

#include "core/strict/strict_claims.h"
#include "core/strict/strict_rows.h"

namespace tablecheck {

// `plan_claim(claim, path, plan)` gives a claim's measure. `blame(claim)` adds to the response what
// only the tool knows of the first wrong claim.
template <typename Request, typename Response, typename PlanClaim, typename Blame>
absl::Status CheckWholeTable(const Request& request, Tables& tables, Response& response,
                             PlanClaim plan_claim, Blame blame) {
  constexpr size_t kMaxClaims = 64;
  const RequestPath claims_path = kRequest.Member("claims");
  TC_RETURN_IF_ERROR(CheckCount(request.claims_size(), 1, kMaxClaims, claims_path));
  Plan plan;
  std::vector<Measure> measures;
  std::vector<Value> claimed;
  for (const auto& claim : request.claims()) {
    const RequestPath path = claims_path.Element(measures.size());
    TC_ASSIGN_OR_RETURN(measures.emplace_back(), plan_claim(claim, path, plan));
    TC_ASSIGN_OR_RETURN(claimed.emplace_back(),
                        ParseClaimedValue(claim.value(), path.Member("value")));
  }
  Budget unlimited;
  TC_ASSIGN_OR_RETURN(const Aggregation aggregation, AggregateRows(tables, plan, unlimited));

  for (int i = 0; i < request.claims_size(); ++i) {
    response.set_claims_checked(i + 1);
    const Value computed = aggregation.Result(0, measures[i]);
    if (computed == claimed[i]) continue;
    response.mutable_first_discrepancy()->set_claim_index(i);
    ReportValues(request.claims(i).value(), computed, *response.mutable_first_discrepancy());
    blame(request.claims(i));
    return absl::OkStatus();
  }
  response.set_valid(true);
  return absl::OkStatus();
}

}  // namespace tablecheck
