// Finds the columns by which the rows of two tables can be paired, when nobody has named them.
#pragma once

#include <functional>
#include <vector>

#include "core/check/compare/comparison.h"

namespace tablecheck::query {

struct Pairing {
  std::vector<size_t> columns;  // Empty if none were found.
  // If not, they are only the columns in which the rows that differ still agree.
  bool is_key = false;
  Differences differences;  // Only if the sides are not in parts.
};

// Those that have no equal on the other side, in rising order.
struct UnequalRows {
  static UnequalRows Of(const Differences& differences);
  static UnequalRows AllOf(const Comparer& comparer);

  std::vector<uint32_t> claims;
  std::vector<uint32_t> rows;
};

// Two sides that may be in parts. Rows with the same values in the key are visited in one part.
struct KeylessDiff {
  using VisitAll = absl::FunctionRef<absl::Status(const Comparer&)>;
  using VisitUnequal = absl::FunctionRef<absl::Status(const Comparer&, const UnequalRows&)>;

  const Comparer& first_rows;
  size_t row_count = 0;
  size_t claim_count = 0;
  size_t unequal_row_count = 0;
  size_t unequal_claim_count = 0;
  // Null if the first rows are all.
  std::function<absl::Status(const std::vector<size_t>& key, VisitAll)> for_each_part;
  std::function<absl::Status(const std::vector<size_t>& key, VisitUnequal)> for_each_unequal;
};

// It only pairs rows that `differences` has, so they still differ. It finds the same columns
// whichever side is the claim.
absl::StatusOr<Pairing> FindKey(const Comparer& comparer, const Differences& differences);
absl::StatusOr<Pairing> FindKey(const KeylessDiff& diff);
// The differences, once such columns pair those rows.
absl::StatusOr<Differences> PairBy(const Comparer& comparer, const UnequalRows& unequal,
                                   const std::vector<size_t>& key);

// The columns, with those first that are likeliest to identify a row. That too is the same
// whichever side is the claim.
std::vector<size_t> ByLikelihoodOfKey(std::span<const ColumnPair> columns);

}  // namespace tablecheck::query
