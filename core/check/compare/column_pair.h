// One claimed column beside the result's.
#pragma once

#include <cstdint>
#include <optional>
#include "core/check/compare/sameness.h"
#include "core/engine/numbers.h"

namespace tablecheck::query {

// What a column says of some claimed and computed rows, for finding those that could match.
struct Likeness {
  // The computed numbers that a claimed one may stand for, and those that it surely does.
  struct Reach {
    double value = 0;
    double outer = 0;
    double inner = -1;
  };

  explicit Likeness(Budget& budget) : classes(budget), reaches(budget), values(budget) {}

  Array<uint32_t> classes;  // The claimed rows' and then the others'. Two that match have the same.
  // These two are empty if equal classes mean equal numbers.
  Array<Reach> reaches;
  Array<double> values;
};

class ColumnPair {
 public:
  // Both columns must outlive it. A key is never merely close.
  ColumnPair(const Column& claimed, const Column& computed, Equated equated, bool is_key)
      : claimed_(&claimed),
        computed_(&computed),
        equated_(std::move(equated)),
        is_key_(is_key),
        has_bounds_(HasBounds(equated_.computed)) {}

  void set_closeness(const Closeness& closeness) {
    closeness_ = is_key_ ? Closeness() : claimed_->closeness.value_or(closeness);
  }
  bool claims_side() const { return closeness_.side && has_numbers(); }

  bool Holds(uint32_t claimed_row, uint32_t row) const;
  // Whether each of a batch of claimed rows has the very value of the row beside it.
  absl::StatusOr<Flags> AreSame(Selection claimed_rows, Selection rows) const;
  // The places in such a batch at which the claim does not hold.
  absl::StatusOr<std::vector<uint32_t>> Failures(Selection claimed_rows, Selection rows) const;
  absl::StatusOr<Likeness> LikenessOf(Selection claimed_rows, Selection rows, Job& job) const;
  // Whether a claim holds only for the very value that it has.
  bool IsExact() const {
    return !IsLoose() && !has_bounds_ && !claims_side() &&
           equated_.computed.type != Type::kInterval;
  }
  // The same columns, for pairing rows by a key that nobody named.
  ColumnPair WithoutCloseness() const {
    ColumnPair exact = *this;
    exact.closeness_ = {};
    return exact;
  }
  // Whether a claimed cell can match two values that are not equal.
  bool IsLoose() const { return is_close() || !computed_->is_total.empty(); }
  // Whether some of the result's numbers are known only by their bounds.
  bool has_bounds() const { return has_bounds_; }

  // These are null, or none, unless it holds numbers. Between bounds it is the middle.
  Value NumberAt(uint32_t row) const;
  std::optional<ClaimedNumber> ClaimedNumberAt(uint32_t claimed_row) const;

  const Column& claimed() const { return *claimed_; }
  const Column& computed() const { return *computed_; }
  // Where these are equal, and the claimed cell is no oddity, the claim holds.
  const Equated& equated() const { return equated_; }
  bool is_key() const { return is_key_; }
  bool has_numbers() const { return equated_.computed.type == Type::kNumber; }

 private:
  bool is_close() const { return (closeness_.rounding || closeness_.tolerance) && has_numbers(); }
  bool IsTotal(uint32_t claimed_row) const;
  Likeness::Reach ReachOf(const ClaimedNumber& number) const;
  absl::StatusOr<Likeness> LikenessOfNumbers(Selection claimed_rows, Selection rows,
                                             Job& job) const;

  const Column* claimed_;
  const Column* computed_;
  Equated equated_;
  bool is_key_;
  bool has_bounds_;
  Closeness closeness_;
};

}  // namespace tablecheck::query
