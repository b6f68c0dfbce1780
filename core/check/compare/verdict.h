// A claim's differences, as a reply.
#pragma once

#include <map>
#include <vector>

#include "core/base/notes.h"
#include "core/base/spool.h"
#include "core/check/compare/comparison.h"
#include "tablecheck/v1/query.pb.h"

namespace tablecheck::query {

// For each discrepancy that is listed.
struct Finding {
  uint32_t claim = kNone;
  uint32_t row = kNone;
  std::optional<size_t> column;  // The claim's, if one cell is wrong.
  bool is_explained = false;     // By rounding or by floats, so that no other cause need be sought.
  size_t position = 0;           // Of that column in the result.
  bool repeats_key = false;      // Of an unexpected row: whether another claim has its key.
  int tolerance_places = 0;  // Of a float's error: the most of 1e-1 to 1e-9 that would let it hold.
};

// Of one cell of a LaidOutClaim.
struct CellVerdict {
  bool holds = false;
  bool has_row = true;
  Value computed;                  // Between bounds it is the middle.
  std::optional<int> discrepancy;  // In the reply.
};

struct Verdict {
  // With the causes that the values alone show. The reply has no notes, and no count of rows read.
  static absl::StatusOr<Verdict> Of(const Comparer& comparer, const Differences& differences);

  // Once it has all of its causes.
  void OfferTolerance(const Comparer& comparer);
  // Its two steps. `holds` says whether the whole claim does under a wider tolerance.
  void MeasureFloatErrors(const Comparer& comparer);
  void OfferTolerance(const Question& question, absl::FunctionRef<bool(const Closeness&)> holds);
  // Sets whether it is valid, and the counts of rows and cells.
  void Conclude(int64_t row_count, int64_t claim_count);
  // Sets `cells`. Those with `empty_tags` stand for groups that rightly have no row.
  absl::Status JudgeCells(const Comparer& comparer, const Differences& differences,
                          Selection empty_tags);
  // Whether both say the same of the claim, and of each cell that has a tag.
  bool AgreesWith(const Verdict& other) const;

  v1::CheckQueryResponse reply;
  std::map<uint32_t, CellVerdict> cells;  // By their tags.
  std::vector<Finding> findings;
  int64_t rows_matched = 0;
  std::set<Note> notes;            // Those of the reply, with their places.
  std::shared_ptr<Spool> listing;  // Every difference as CSV, if the question asks for that.
  bool lacked_memory = false;      // For its key or its summary.
};

// For a claim that may leave rows out.
absl::Status CheckHasCells(const auto& reply) {
  if (!reply.valid() || reply.cells_checked() > 0) return absl::OkStatus();
  return Refusal(kAmbiguousInput, "",
                 "the claimed table has no rows, so there is nothing to check");
}

}  // namespace tablecheck::query
