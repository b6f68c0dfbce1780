// Compares two sides that are on disk, a part at a time, and finds what one Comparer of all their
// rows would. Where it cannot be sure of that, it gives CannotSplit.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/check/compare/verdict.h"
#include "core/check/parts/split.h"
#include "core/check/summary/sides.h"
#include "core/check/summary/tally.h"

namespace tablecheck::query {

// Call its methods in their order here. Only Compare is needed before Report.
class SplitComparer {
 public:
  // All must outlive it. See WholeCheck.
  SplitComparer(const Question& question, const Claim& claim, const Answer& answer, Job& job,
                size_t fineness);

  // Whether the rows hold.
  absl::StatusOr<bool> Compare();
  absl::Status CheckIsSurelyRight() const;
  bool lacks_key() const { return lacks_key_; }
  // If so, and the rows differ. It says whether the columns that now pair them are a key.
  absl::StatusOr<bool> PairRows();
  // With a listing if there are `sides`.
  absl::StatusOr<Verdict> Report(const std::optional<Sides>& sides, bool tallies);
  // If it tallied, and the verdict is that the claim is wrong.
  absl::StatusOr<Tally> FinishTally();
  void OfferTolerance(Verdict& verdict) const;

 private:
  absl::Status SplitRows();
  absl::Status CompareParts();
  absl::Status LoadFirstRows();
  // Sets aside the rows that have no equal.
  absl::Status FindUnequalRows();
  absl::StatusOr<bool> HoldsAsGiven(const Split& split, const Closeness& closeness) const;
  absl::StatusOr<bool> HoldsInReverse(const Split& split, const Closeness& closeness) const;
  absl::StatusOr<Differences> DifferencesIn(const Comparer& part) const;

  WholeCheck whole_;
  Split all_;
  std::unique_ptr<Split> unequal_;  // Only where no key was known.
  std::unique_ptr<Part> first_rows_;
  std::vector<size_t> keys_;
  std::vector<size_t> telling_;
  bool lacks_key_ = false;
  bool may_have_twins_ = false;  // In a column that is no key.
  bool holds_ = false;
  std::optional<Tally> tally_;
};

}  // namespace tablecheck::query
