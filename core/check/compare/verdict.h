// A claim's differences, as a reply.
#pragma once

#include <vector>

#include "core/base/notes.h"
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
};

struct Verdict {
  // With the causes that the values alone show. The reply has no notes, and no count of rows read.
  static absl::StatusOr<Verdict> Of(const Comparer& comparer, const Differences& differences);

  // Once it has all of its causes.
  void OfferTolerance(const Comparer& comparer);

  v1::CheckQueryResponse reply;
  std::vector<Finding> findings;
  int64_t rows_matched = 0;
  std::set<Note> notes;  // Those of the reply, with their places.
};

// For a claim that may leave rows out.
absl::Status CheckHasCells(const auto& reply) {
  if (!reply.valid() || reply.cells_checked() > 0) return absl::OkStatus();
  return Refusal(kAmbiguousInput, "",
                 "the claimed table has no rows, so there is nothing to check");
}

}  // namespace tablecheck::query
