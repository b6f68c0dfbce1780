// Finds the columns by which the rows of two tables can be paired, when nobody has named them.
#pragma once

#include <vector>

#include "core/check/compare/comparison.h"

namespace tablecheck::query {

struct Pairing {
  std::vector<size_t> columns;  // Empty if none were found.
  // If not, they are only the columns in which the rows that differ still agree.
  bool is_key = false;
  Differences differences;
};

// It only pairs rows that `differences` has, so they still differ. It finds the same columns
// whichever side is the claim.
absl::StatusOr<Pairing> FindKey(const Comparer& comparer, const Differences& differences);

// The columns, with those first that are likeliest to identify a row. That too is the same
// whichever side is the claim.
std::vector<size_t> ByLikelihoodOfKey(std::span<const ColumnPair> columns);

}  // namespace tablecheck::query
