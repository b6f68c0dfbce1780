// The mistakes that can be seen in a wrong number alone.
#pragma once

#include <optional>

#include "core/check/claim/claimed_number.h"

namespace tablecheck {

// A claim that does not hold, beside the right value. All must outlive it.
class Slip {
 public:
  Slip(const ClaimedNumber& claimed, Value computed, const Closeness& closeness);

  // A mistake that changes nothing, or nothing that rounding does not already explain, is no cause.
  bool IsExplainedBy(const Value& mistaken) const;

  bool is_rounded() const { return is_rounded_; }
  // The rest are false unless both are numbers.
  bool IsTruncated() const;
  // For a result that may come from any arithmetic.
  bool IsWithinDoubleError() const;
  // It is a total that wraps, in units of its last place, and that is then divided.
  bool IsOverflow(int places, const Rational& divisor) const;
  std::optional<int> PowerOfTenApart() const;
  bool IsSignFlipped() const;

 private:
  const ClaimedNumber& claimed_;
  Value computed_;
  const Closeness& closeness_;
  bool are_numbers_;
  Rational exact_;
  bool is_rounded_;
};

}  // namespace tablecheck
