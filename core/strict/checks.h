// The checks. Each validates the whole request before it compares anything, so that bad input
// anywhere beats a mismatch anywhere. After an error, the response means nothing.
#pragma once

#include "absl/status/status.h"
#include "core/wire/tables.h"
#include "tablecheck/v1/aggregate.pb.h"
#include "tablecheck/v1/count_distinct.pb.h"
#include "tablecheck/v1/group_by.pb.h"
#include "tablecheck/v1/join.pb.h"

namespace tablecheck {

absl::Status CheckAggregate(const v1::CheckAggregateRequest& request, Tables& tables,
                            v1::CheckAggregateResponse& response);

absl::Status CheckGroupBy(const v1::CheckGroupByRequest& request, Tables& tables,
                          v1::CheckGroupByResponse& response);

absl::Status CheckSemiJoin(const v1::CheckSemiJoinRequest& request, Tables& tables,
                           v1::CheckSemiJoinResponse& response);
absl::Status CheckCountDistinct(const v1::CheckCountDistinctRequest& request, Tables& tables,
                                v1::CheckCountDistinctResponse& response);
absl::Status CheckInnerJoin(const v1::CheckInnerJoinRequest& request, Tables& tables,
                            v1::CheckInnerJoinResponse& response);
absl::Status CheckLeftJoin(const v1::CheckLeftJoinRequest& request, Tables& tables,
                           v1::CheckLeftJoinResponse& response);

}  // namespace tablecheck
