// Numbers as real files and people write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/values/cell.h"
#include "core/values/decimal.h"

namespace tablecheck::audit {

inline constexpr size_t kMaxNumberChars = 1000;
inline constexpr int64_t kMaxExponent = 1000;

struct NumberFormat {
  bool decimal_comma = false;
  bool thousands = false;
};

enum class Rounding : uint8_t { kHalfUp, kHalfEven, kDown };

absl::Status ReadUnusualNumber(const Cell& cell, NumberFormat format, Decimal& number);

// Reads a cell that is not null. `format` applies to text only: a typed number has one spelling.
inline absl::Status ReadNumber(const Cell& cell, NumberFormat format, Decimal& number) {
  std::optional<ShortDecimal> usual;
  if (cell.kind() == Cell::Kind::kNumber) {
    usual = {cell.units(), cell.scale()};
  } else if (cell.has_text() && !format.decimal_comma) {
    usual = ScanShortDecimal(cell.text());
  }
  if (!usual) return ReadUnusualNumber(cell, format, number);
  number = Decimal(usual->units, usual->scale);
  return absl::OkStatus();
}

// A cell that is not null, as the text that a CSV file would have for it.
std::string PrintCell(const Cell& cell);

// `value` to a number of decimal places, which may be negative.
Rational Round(const Rational& value, int places, Rounding rounding);

// In full if it ends, and otherwise rounded to at least 12 places.
std::string ToDecimalText(const Rational& value);

// A claimed value: a number, p/q or null.
struct Claimed {
  static absl::StatusOr<Claimed> Read(const Cell& cell, NumberFormat format);

  bool Holds(const Value& computed, std::optional<Rounding> rounding) const;

  // Its digits as an integer: 4167 for -41.67. It must have places.
  Integer Digits() const;

  Value value;
  std::optional<int> places;  // Unset for null and for p/q, which can only be exact.
  std::string text;
};

}  // namespace tablecheck::audit
