// Numbers as they are written, before any arithmetic.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/base/short_text.h"

namespace tablecheck {

inline size_t LeadingDigits(std::string_view text) {
  return std::ranges::find_if_not(text, [](char c) { return c >= '0' && c <= '9'; }) - text.begin();
}

inline constexpr int64_t kMaxSafeInteger = (int64_t{1} << 53) - 1;

// The parts of `[sign] digits [. digits] [e [sign] digits]`. It borrows the scanned text.
struct Numeral {
  // Takes the widest spelling, such as "+007." or ".5E-3", in time linear in its length.
  static std::optional<Numeral> Scan(std::string_view text);

  // Whether it is spelt as JSON demands.
  bool IsJson() const;
  // Whether it is spelt as the strict tools demand: JSON without an exponent.
  bool IsPlain() const { return IsJson() && !has_exponent; }

  // The value, if it is an integer within ±kMaxSafeInteger, however it is spelt.
  std::optional<int64_t> SafeInteger() const;

  // The decimal places it was written to. Negative for "12e3".
  int64_t places() const { return static_cast<int64_t>(fraction.size()) - exponent; }

  char sign = 0;
  std::string_view whole;
  bool has_point = false;
  std::string_view fraction;
  bool has_exponent = false;
  int64_t exponent = 0;  // Saturates far beyond the length of any input.
};

// The value units / 10^scale.
struct ShortDecimal {
  int64_t units;
  int32_t scale;
};

// The number that eight digits make, one to a byte, first digit lowest.
inline int64_t JoinDigits(uint64_t digits) {
  // Joins neighbours into pairs, then fours, then all eight.
  digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
  digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
  digits = (digits * 10000 + (digits >> 32)) & 0xFFFFFFFF;
  return static_cast<int64_t>(digits);
}

// ScanShortDecimal's two ways with digits and a point. ScanWord takes 1 to kWordBytes of them, and
// ScanWords from there to 24.
std::optional<ShortDecimal> ScanWords(std::string_view text);

[[gnu::always_inline]] inline std::optional<ShortDecimal> ScanWord(std::string_view text) {
  // Right-aligned digits, one to a byte. Then the high bit of each byte that is more than 9.
  uint64_t digits = (LoadWord(text) ^ '0' * kEachByte) << (8 * (kWordBytes - text.size()));
  const uint64_t others = ((digits + (0x80 - 10) * kEachByte) | digits) & 0x80 * kEachByte;
  size_t scale = 0;
  if (others != 0) {
    scale = std::countl_zero(others) / 8;
    const bool is_inner_point = (others & (others - 1)) == 0 && scale > 0 &&
                                scale < text.size() - 1 && text[text.size() - 1 - scale] == '.';
    if (!is_inner_point) return std::nullopt;
    const uint64_t before_point = (others >> 7) - 1;
    digits = (digits & before_point) << 8 | (digits & ~before_point << 8);
  }
  return ShortDecimal{JoinDigits(digits), static_cast<int32_t>(scale)};
}

// Reads the usual cell: a JSON number with no exponent, with at most 18 significant digits in 24
// characters. Anything else is left to Numeral::Scan.
[[gnu::always_inline]] inline std::optional<ShortDecimal> ScanShortDecimal(std::string_view text) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  if (text.empty() || text.size() > 24) return std::nullopt;
  if (text[0] == '0' && text.size() > 1 && text[1] != '.') return std::nullopt;
  const std::optional<ShortDecimal> size =
      text.size() <= kWordBytes ? ScanWord(text) : ScanWords(text);
  if (!size) return std::nullopt;
  return ShortDecimal{negative ? -size->units : size->units, size->scale};
}

}  // namespace tablecheck
