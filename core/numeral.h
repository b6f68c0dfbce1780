// Numbers as they are written, before any arithmetic.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tablecheck {

inline constexpr int64_t kMaxSafeInteger = (int64_t{1} << 53) - 1;

// The parts of `[sign] digits [. digits] [e [sign] digits]`. It borrows the scanned text.
struct Numeral {
  // Takes the widest spelling, such as "+007." or ".5E-3", in time linear in its length.
  static std::optional<Numeral> Scan(std::string_view text);

  // Whether it is spelt as JSON demands.
  bool IsJson() const;
  // Whether it is spelt as the specs' decimal pattern demands: JSON without an exponent.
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

// Reads the usual cell in one pass: the specs' decimal pattern, in at most 18 characters after the
// sign, which cannot overflow. Anything else is left to Numeral::Scan.
inline std::optional<ShortDecimal> ScanShortDecimal(std::string_view text) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  if (text.empty() || text.size() > 18) return std::nullopt;
  if (text[0] == '0' && text.size() > 1 && text[1] != '.') return std::nullopt;
  int64_t units = 0;
  int32_t scale = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const unsigned digit = static_cast<unsigned char>(text[i]) - '0';
    if (digit <= 9) {
      units = units * 10 + digit;
    } else if (text[i] == '.' && scale == 0 && i > 0 && i + 1 < text.size()) {
      scale = static_cast<int32_t>(text.size() - i - 1);
    } else {
      return std::nullopt;
    }
  }
  return ShortDecimal{negative ? -units : units, scale};
}

}  // namespace tablecheck
