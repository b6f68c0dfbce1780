#include "core/values/floats.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

namespace tablecheck {
namespace {

// The standard library gives these digits only as text. fmt's Dragonbox gives them as a number, and
// a test holds the two together.
template <typename Float>
ShortDecimal Shortest(Float value) {
  const auto decimal = fmt::detail::dragonbox::to_decimal(value);
  const auto units = static_cast<int64_t>(decimal.significand);
  return {value < 0 ? -units : units, -decimal.exponent};
}

// Written in full, a large value would get its exact digits and not its shortest; with an exponent,
// a round one would seem to be given to fewer places.
template <typename Float>
std::string Print(Float value, Float exact_below) {
  if (std::isnan(value)) return "NaN";
  const bool in_full = std::abs(value) < exact_below && (value == 0 || std::abs(value) >= 1e-9);
  std::array<char, 48> text;
  const auto format = in_full ? std::chars_format::fixed : std::chars_format::scientific;
  return {text.begin(), std::to_chars(text.begin(), text.end(), value, format).ptr};
}

}  // namespace

ShortDecimal ShortestDecimal(double value) { return Shortest(value); }
ShortDecimal ShortestDecimal(float value) { return Shortest(value); }

std::string PrintFloat(double value) { return Print(value, 1e15); }
std::string PrintFloat(float value) { return Print(value, 1e7F); }

}  // namespace tablecheck
