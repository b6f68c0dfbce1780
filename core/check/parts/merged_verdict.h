// The verdicts of all parts, with the discrepancies that the whole would list.
#pragma once

#include <array>
#include <map>

#include "core/check/compare/verdict.h"
#include "core/engine/state_bytes.h"

namespace tablecheck::query {

class MergedVerdict {
 public:
  // `start` is that of any part as if no rows differed, so it has only the columns that do.
  MergedVerdict(Verdict start, int max_discrepancies, Budget& budget);

  absl::Status Add(const Comparer& part, const Differences& differences);
  // For another process, which has the same start. The findings stay behind.
  void Write(StateWriter& writer) const;
  absl::Status Take(StateReader& reader);
  // It is yet to be concluded, and its findings' rows are of parts that are gone.
  Verdict Finish() &&;

 private:
  // Whether a row is missing, its number on its side, and the column.
  using Rank = std::array<int64_t, 3>;

  absl::Status Offer(const Rank& rank, v1::QueryDiscrepancy discrepancy, const Finding& finding);

  Verdict start_;
  size_t room_;
  Charge charge_;
  int64_t count_ = 0;  // Of discrepancies in rows.
  std::map<Rank, std::pair<v1::QueryDiscrepancy, Finding>> first_;
};

}  // namespace tablecheck::query
