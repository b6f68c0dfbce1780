// Decides whether a claim is one of the results that a query allows, and finds how it differs.
#pragma once

#include <cstdint>
#include <vector>

#include "core/check/compare/matching.h"

namespace tablecheck::query {

// Claimed rows are called claims here.
struct Differences {
  bool holds() const {
    return unexpected.empty() && missing.empty() && changed.empty() && misplaced.empty();
  }

  std::vector<uint32_t> unexpected;                    // Claims.
  std::vector<uint32_t> missing;                       // Computed rows.
  std::vector<std::pair<uint32_t, uint32_t>> changed;  // A claim, and the row that has its key.
  std::vector<uint32_t> misplaced;                     // Claims; sought only if all rows are right.
};

class Comparer {
 public:
  // All must outlive it. `answer` has the types that the claim was read as.
  Comparer(const Question& question, const Claim& claim, const Answer& answer,
           const Closeness& closeness, Job& job);

  // In those of the claim's columns alone.
  absl::StatusOr<bool> Holds(const std::vector<size_t>& columns) const;
  absl::StatusOr<Differences> Compare(const std::vector<size_t>& key_columns) const;
  // Which of those claims have the key of some computed row.
  absl::StatusOr<Matching> MatchKeys(const std::vector<size_t>& key_columns,
                                     Selection claims) const;

  const std::vector<ColumnPair>& columns() const { return columns_; }
  std::vector<size_t> all_columns() const;

 private:
  std::vector<ColumnPair> Only(const std::vector<size_t>& columns) const;
  absl::StatusOr<Matching> NoPairs() const {
    return Matching::Empty(claim_count_, result_.rows.row_count, job_.budget());
  }
  absl::StatusOr<bool> HoldsInOrder(std::span<const ColumnPair> columns) const;
  absl::StatusOr<Matching> MatchInAnyOrder(std::span<const ColumnPair> columns) const;
  std::vector<uint32_t> Misplaced(const Matching& matching) const;
  // The free rows of the ranks that have too few pairs; all of them, or just as many as are
  // lacking.
  std::vector<uint32_t> Wanted(const Matching& matching, bool with_ties) const;

  const Result& result_;
  size_t claim_count_;
  bool is_ordered_;
  bool is_partial_;
  Job& job_;
  std::vector<ColumnPair> columns_;
};

}  // namespace tablecheck::query
