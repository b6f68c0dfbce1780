// Pairs as many claimed rows as can be with computed rows that they hold for. Where a claim is
// rounded it may hold for several, so the first that fits is not always the one to take.
#pragma once

#include <cstdint>
#include <span>

#include "core/check/compare/column_pair.h"

namespace tablecheck::query {

// In place of a row.
inline constexpr uint32_t kNone = UINT32_MAX;

struct Matching {
  static absl::StatusOr<Matching> Empty(size_t claimed_count, size_t row_count, Budget& budget);

  void Pair(uint32_t claimed_row, uint32_t row) {
    row_of[claimed_row] = row;
    claim_of[row] = claimed_row;
    ++size;
  }

  Array<uint32_t> row_of;    // For each claimed row.
  Array<uint32_t> claim_of;  // For each computed row.
  size_t size = 0;
};

// How the ranks of a result bind a claim.
enum class Ranks : uint8_t {
  kIgnored,
  kByCount,  // It may have only as many rows of a rank as the result's own choice does.
  kByPlace,  // Each row has the rank that the result has in that place. The counts must be equal.
};

// Adds pairs among those rows, which have none yet.
absl::Status MatchRows(std::span<const ColumnPair> columns, Selection claimed_rows, Selection rows,
                       const Result& result, Ranks ranks, Matching& matching, Job& job);

struct Unsettled {
  std::vector<uint32_t> claimed_rows;
  std::vector<uint32_t> rows;
};

// Far quicker, but it pairs only rows that are the same. Any others that are the same are among
// those that it gives.
absl::StatusOr<Unsettled> MatchSameRows(std::span<const ColumnPair> columns, Selection claimed_rows,
                                        Selection rows, Matching& matching, Job& job);

// Calls `visit` for each batch of 0 to `count`, on many threads.
absl::Status InParallel(size_t count, Job& job,
                        absl::FunctionRef<absl::Status(size_t start, size_t size)> visit);

}  // namespace tablecheck::query
