// Writes a claim's differences into the reply.
#pragma once

#include <vector>

#include "core/check/compare/comparison.h"
#include "tablecheck/v1/query.pb.h"

namespace tablecheck::query {

// For each discrepancy that is listed.
struct Finding {
  std::optional<size_t> column;  // The claim's, if one cell is wrong.
  bool is_explained = false;     // By rounding or by floats, so that no other cause need be sought.
};

absl::StatusOr<std::vector<Finding>> WriteFindings(const Question& question, const Claim& claim,
                                                   const Comparer& comparer,
                                                   const std::vector<size_t>& key_columns,
                                                   const Differences& differences, Job& job,
                                                   v1::CheckQueryResponse& reply);

}  // namespace tablecheck::query
