#include "core/strict/checks.h"
#include "core/strict/whole_table.h"

namespace tablecheck {

absl::Status CheckCountDistinct(const v1::CheckCountDistinctRequest& request, Tables& tables,
                                v1::CheckCountDistinctResponse& response) {
  using Claim = v1::CheckCountDistinctRequest::Claim;
  const auto plan_claim = [](const Claim& claim, const RequestPath& path,
                             Plan& plan) -> absl::StatusOr<Measure> {
    TC_RETURN_IF_ERROR(CheckColumnName(claim.column(), path.Member("column")));
    return plan.AddMeasure(Function::kCountDistinct, claim.column());
  };
  const auto blame = [&](const Claim& claim) {
    response.set_reason(v1::CheckCountDistinctResponse::REASON_COUNT_DISTINCT_MISMATCH);
    response.mutable_first_discrepancy()->set_function("count_distinct");
    response.mutable_first_discrepancy()->set_column(claim.column());
  };
  response.set_reference_version("tablecheck count-distinct profile 1.0.0");
  return CheckWholeTable(request, tables, response, plan_claim, blame);
}

}  // namespace tablecheck
