// Numbers that have no short exact value, such as a logarithm or a sum of a million quotients.
// Each lies between two decimals. An order that those do not prove is never given: it is refused as
// undecided, and the check is made again with more digits.
#pragma once

#include <compare>
#include <memory>
#include <optional>
#include <string>

#include "core/values/decimal.h"

namespace tablecheck {

inline constexpr int kFirstDigits = 18;  // They fit a machine word.

struct Bounds {
  // What else is known, by which two equal numbers can be proved so.
  struct Form {
    std::optional<Rational> square;  // Its square, with its own sign.
    std::string formula;             // Empty if it would be long.
  };

  size_t heap_bytes() const;

  Decimal high;
  std::unique_ptr<const Form> form;
};

// Work::Contain makes a refusal of it, whose cause is kUndecided.
[[noreturn]] void ThrowUndecided();

// It is exact if the two are equal.
Fraction Between(Decimal low, Decimal high, Bounds::Form form = {});

// The greatest decimal of so many places that is not above `number`, which is exact.
Decimal DecimalBelow(const Fraction& number, int places);

// These three are exact.
Fraction LowOf(const Fraction& number);
Fraction HighOf(const Fraction& number);
Fraction MiddleOf(const Fraction& number);

// The same text is only ever given for the same number. It is empty if there is no short one.
std::string FormulaOf(const Fraction& number);
// Such as ln(2), if its arguments have formulas.
Bounds::Form FormOfCall(std::string_view function, const Fraction& one, const Fraction& other = {});
std::optional<Rational> SignedSquareOf(const Fraction& number);
// The root of that `degree`, if it is a fraction. `number` is not negative.
std::optional<Rational> ExactRoot(const Rational& number, uint64_t degree);

std::optional<std::strong_ordering> TryCompare(const Fraction& one, const Fraction& other);
inline bool AreSurelyEqual(const Fraction& one, const Fraction& other) {
  return TryCompare(one, other) == std::strong_ordering::equal;
}
// These need no order to be decided.
Fraction LesserOf(const Fraction& one, const Fraction& other);
Fraction GreaterOf(const Fraction& one, const Fraction& other);

// For Fraction's operators.
Fraction BoundedSum(const Fraction& one, const Fraction& other);
Fraction BoundedProduct(const Fraction& one, const Fraction& other);
Fraction InverseOf(const Fraction& number);

}  // namespace tablecheck
