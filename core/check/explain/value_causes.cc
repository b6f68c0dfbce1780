#include "core/check/explain/value_causes.h"

#include <utility>

namespace tablecheck {

Slip::Slip(const ClaimedNumber& claimed, Value computed, const Closeness& closeness)
    : claimed_(claimed),
      computed_(std::move(computed)),
      closeness_(closeness),
      are_numbers_(computed_ && claimed.value),
      exact_(computed_ ? computed_->ToRational() : 0),
      is_rounded_(are_numbers_ && claimed.CouldComeFrom(computed_, {})) {}

bool Slip::IsExplainedBy(const Value& mistaken) const {
  return mistaken != computed_ &&
         (is_rounded_ ? mistaken == claimed_.value : claimed_.CouldComeFrom(mistaken, closeness_));
}

bool Slip::IsTruncated() const {
  if (!are_numbers_) return false;
  // Some languages' integer division goes down, not toward zero.
  const bool is_floor = claimed_.places == 0 && exact_ < 0 && exact_.get_den() != 1 &&
                        Fraction::Of(Round(exact_, 0, Rounding::kDown) - 1) == claimed_.value;
  return is_floor || claimed_.Holds(computed_, {Rounding::kDown});
}

bool Slip::IsWithinDoubleError() const {
  return are_numbers_ && claimed_.places && claimed_.Digits() >= PowerOfTwo(43) &&
         claimed_.Holds(computed_, {.tolerance = Decimal(1, 11)});
}

bool Slip::IsOverflow(int places, const Rational& divisor) const {
  if (!are_numbers_) return false;
  const Rational unit = PowerOfTen(-places);
  const Integer units(exact_ * divisor / unit);
  for (const int bits : {32, 64}) {
    const Integer modulus(PowerOfTwo(bits));
    const Integer as_unsigned = (units % modulus + modulus) % modulus;
    const Integer as_signed =
        as_unsigned >= modulus / 2 ? Integer(as_unsigned - modulus) : as_unsigned;
    for (const Integer& wrapped : {as_signed, as_unsigned}) {
      if (IsExplainedBy(Fraction::Of(wrapped * unit / divisor))) return true;
    }
  }
  return false;
}

std::optional<int> Slip::PowerOfTenApart() const {
  // Any value becomes zero in a unit that is large enough.
  if (!are_numbers_ || claimed_.value == Fraction()) return std::nullopt;
  constexpr int kMaxPower = 12;
  for (int power = -kMaxPower; power <= kMaxPower; ++power) {
    const Value scaled = Fraction::Of(exact_ * PowerOfTen(power));
    // In some unit, many values round to any one digit: 6 to 1, for one.
    if ((scaled == claimed_.value || claimed_.Digits() >= 10) && IsExplainedBy(scaled)) {
      return power;
    }
  }
  return std::nullopt;
}

bool Slip::IsSignFlipped() const {
  return are_numbers_ && claimed_.value != Fraction() && IsExplainedBy(Fraction::Of(-exact_));
}

}  // namespace tablecheck
