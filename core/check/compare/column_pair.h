// One claimed column beside the result's.
#pragma once

#include <cstdint>
#include <optional>

#include "core/check/claim/claim.h"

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
  // Both columns must outlive it.
  ColumnPair(const ClaimedColumn& claimed, const Answer::Column& computed, Closeness closeness,
             bool is_key);

  bool Holds(uint32_t claimed_row, uint32_t row) const;
  absl::StatusOr<Likeness> LikenessOf(Selection claimed_rows, Selection rows, Job& job) const;
  // Whether a claimed cell can match two values that are not equal.
  bool IsLoose() const;
  // Whether the same text, such as 1.200 or 01/02/2025, can have another value on each side.
  bool ReadsApart() const;

  // Null unless the cell is a number, or untyped text that spells one.
  Value NumberAt(uint32_t row) const;

  const ClaimedColumn& claimed() const { return claimed_; }
  const Answer::Column& column() const { return column_; }
  // Where this equals the claim's values, and the claimed cell is no oddity, the claim holds.
  const Vector& computed() const { return computed_; }

 private:
  struct Meaning;
  enum class Clocks : uint8_t { kOwn, kInstants, kMixed };

  bool is_close() const {
    return (closeness_.rounding || closeness_.tolerance) &&
           (is_untyped() || computed_.type == Type::kNumber);
  }
  bool is_untyped() const { return computed_.type == Type::kUntyped; }
  bool IsClose(const std::optional<Claimed>& claimed, const Fraction& number) const;
  bool IsTotal(uint32_t claimed_row) const;
  bool TextsAreAlike(uint32_t claimed_row, uint32_t row) const;
  Clocks ClocksOf(Selection claimed_rows, Selection rows) const;
  DateOrder OrderOf(bool is_claimed) const;
  Key KeyOfText(std::string_view text, bool is_claimed, Clocks clocks) const;
  Meaning MeaningOf(bool is_claimed, uint32_t row, Clocks clocks) const;
  Likeness::Reach ReachOf(const Claimed& number) const;

  const ClaimedColumn& claimed_;
  const Answer::Column& column_;
  Closeness closeness_;
  bool is_key_;
  Vector computed_;
};

}  // namespace tablecheck::query
