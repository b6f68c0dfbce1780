// Decides whether a claim is one of the results that a query allows, and finds how it differs.
#pragma once

#include <cstdint>
#include <vector>

#include "core/check/claim/claim.h"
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

// Some of the changed rows, and for each column the places among them at which it is wrong.
struct ChangedBatch {
  std::vector<uint32_t> claims;
  std::vector<uint32_t> rows;
  std::vector<std::vector<uint32_t>> failures;
};

class Comparer {
 public:
  using Pairs = std::span<const std::pair<uint32_t, uint32_t>>;

  // All must outlive it. With `whole`, which is for each claimed column, the rows are only a part.
  static absl::StatusOr<Comparer> Of(const Question& question, const Claim& claim,
                                     const Answer& answer, Job& job, bool tells_twins = false,
                                     std::span<const WholeColumn> whole = {});
  Comparer With(const Closeness& closeness) const;

  // By either of the next two.
  absl::StatusOr<bool> Holds() const;
  absl::StatusOr<bool> HoldsAsGiven() const;
  // Closeness takes one side as the rounded one, and of a diff either may be.
  absl::StatusOr<bool> HoldsInReverse() const;
  // A part is compared only as given, since all parts must hold in the same way.
  absl::StatusOr<Differences> Compare() const;
  // For a claim that holds: refuses it if that is only because 3.1 was taken for 3.10.
  absl::Status CheckIsSurelyRight() const;
  // Which of those claims have the key of some computed row.
  absl::StatusOr<Matching> MatchKeys(Selection claims) const;
  absl::StatusOr<std::vector<uint32_t>> ClaimsWithoutKey(Selection claims) const;
  // Gives all of `changed`, in order.
  absl::Status ForEachBatch(Pairs changed,
                            absl::FunctionRef<absl::Status(const ChangedBatch&)> visit) const;
  absl::StatusOr<int64_t> CountWrongCells(Pairs changed) const;

  const Question& question() const { return question_; }
  const Claim& claim() const { return claim_; }
  const Answer& answer() const { return answer_; }
  Job& job() const { return job_; }
  const std::vector<ColumnPair>& columns() const { return columns_; }
  // Those of them by which a wrong cell is told from a wrong row.
  const std::vector<size_t>& keys() const { return keys_; }
  // Whether it is of two tables for which nobody named one. See FindKey.
  bool lacks_key() const { return lacks_key_; }
  void set_keys(std::vector<size_t> keys) { keys_ = std::move(keys); }

 private:
  Comparer(const Question& question, const Claim& claim, const Answer& answer, Job& job);

  absl::StatusOr<std::vector<size_t>> NamedKeys() const;
  void GuessKeys();
  absl::StatusOr<ChangedBatch> BatchOf(Pairs changed) const;
  std::vector<ColumnPair> Only(const std::vector<size_t>& columns) const;
  absl::StatusOr<Matching> NoPairs() const {
    return Matching::Empty(claim_count_, result_.rows.row_count, job_.budget());
  }
  absl::StatusOr<bool> HoldsInOrder(std::span<const ColumnPair> columns) const;
  absl::StatusOr<Matching> MatchInAnyOrder(std::span<const ColumnPair> columns) const;
  // Of several claims of one group, the first is judged and the rest repeat it.
  absl::Status PairFirstClaims(Matching& matching) const;
  std::vector<uint32_t> Misplaced(const Matching& matching) const;
  // The free rows of the ranks that have too few pairs; all of them, or just as many as are
  // lacking.
  std::vector<uint32_t> Wanted(const Matching& matching, bool with_ties) const;

  const Question& question_;
  const Claim& claim_;
  const Answer& answer_;
  const Result& result_;
  size_t claim_count_;
  bool is_ordered_;
  bool is_partial_;
  Job& job_;
  Closeness closeness_;
  std::vector<ColumnPair> columns_;
  std::vector<size_t> keys_;
  bool lacks_key_ = false;
  bool is_part_ = false;
};

}  // namespace tablecheck::query
