#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/values/decimal.h"

namespace tablecheck {

// kNearest is either of the first two, whichever a claim needs. By itself it rounds as kHalfUp.
enum class Rounding : uint8_t { kHalfUp, kHalfEven, kDown, kNearest };

// `value` to a number of decimal places, which may be negative.
Rational Round(const Rational& value, int places, Rounding rounding);

// The same number as a decimal with no trailing zero, if it ends.
std::optional<Decimal> AsDecimal(const Fraction& value);

// In full if it ends, and otherwise rounded to at least 12 places.
std::string ToDecimalText(const Rational& value);
// The same, but with no place that its bounds do not prove.
std::string ToDecimalText(const Fraction& value);

}  // namespace tablecheck
