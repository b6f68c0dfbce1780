// The few groups on which mistakes are tried: those that are listed as wrong, and some others.
#pragma once

#include <vector>

#include "core/check/ask/run.h"
#include "core/check/compare/verdict.h"

namespace tablecheck::query {

// It is all of the claim unless the result has many groups.
struct Sample {
  static absl::StatusOr<Sample> Of(const Comparer& comparer, std::span<const Finding> findings,
                                   bool has_cut);

  // The rows of another answer that it concerns.
  absl::StatusOr<Answer> Narrow(Answer answer) const;
  // The row here of one of the whole claim's.
  uint32_t RowOf(uint32_t claimed_row) const;

  Claim claim;
  Buffer<uint32_t> claimed_rows;  // In the whole claim.
  std::vector<Witness> witnesses;
};

}  // namespace tablecheck::query
