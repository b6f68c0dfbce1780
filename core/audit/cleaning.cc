#include "core/audit/cleaning.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/audit/numbers.h"
#include "core/base/error.h"

namespace tablecheck::audit {
namespace {

// The shortest digits that read back to `value`. Written in full, a large value would get its
// exact digits instead; with an exponent, a round one would seem to be given to fewer places.
std::string ShortestDecimal(double value) {
  if (std::isnan(value)) return "NaN";
  const bool in_full = std::abs(value) < 1e15 && (value == 0 || std::abs(value) >= 1e-9);
  std::array<char, 48> text;
  const auto format = in_full ? std::chars_format::fixed : std::chars_format::scientific;
  return {text.begin(), std::to_chars(text.begin(), text.end(), value, format).ptr};
}

}  // namespace

Cleaner::Cleaner(const std::vector<std::string>& columns,
                 const std::vector<std::string>& null_tokens, Notes& notes)
    : columns_(columns), null_tokens_(null_tokens), notes_(notes) {
  for (const std::string& token : null_tokens) {
    if (Decimal number; Numeral::Scan(token) && ReadNumber(Cell::Text(token), {}, number).ok()) {
      null_numbers_.push_back(number);
    }
  }
}

// A typed number has no one spelling, so -999 also stands for -999.0.
bool Cleaner::StandsForNull(const Cell& cell) const {
  const auto is_token = [&](std::string_view text) {
    return std::ranges::count(null_tokens_, text) > 0;
  };
  if (cell.kind() == Cell::Kind::kBoolean) return is_token(PrintCell(cell));
  if (cell.has_text() && is_token(cell.text())) return true;
  Decimal number;
  return cell.kind() != Cell::Kind::kText && !null_numbers_.empty() &&
         ReadNumber(cell, {}, number).ok() && std::ranges::count(null_numbers_, number) > 0;
}

absl::Status Cleaner::InColumn(size_t column, const absl::Status& status) const {
  return status.ok() ? status : Within("column " + Quote(columns_[column]), status);
}

absl::Status Cleaner::CleanCell(Cell& cell) {
  if (cell.is_null()) return absl::OkStatus();
  if (cell.kind() == Cell::Kind::kNested) {
    return Refusal(kWrongType, "", "expected null, a boolean, a string or a finite number");
  }
  bool is_finite = true;
  if (cell.kind() == Cell::Kind::kFloat) {
    if (!std::exchange(has_noted_floats_, true)) {
      notes_.Add("Binary floats were read as the shortest decimal that reads back to each.");
    }
    is_finite = std::isfinite(cell.binary_float());
    cell = Cell::Numeral(texts_.emplace_back(ShortestDecimal(cell.binary_float())));
  }
  if (StandsForNull(cell)) {
    cell = Cell();
  } else if (!is_finite) {
    return Refusal(
        kNonNumericValue, "",
        absl::StrCat(
            cell.text(),
            " is not a finite number; if it stands for a missing value, use --null=", cell.text()));
  }
  return absl::OkStatus();
}

absl::Status Cleaner::Canonicalize(Cell& cell, size_t column) {
  if (cell.kind() == Cell::Kind::kNumeral ||
      (cell.kind() == Cell::Kind::kNumber && cell.scale() > 0)) {
    Decimal number;
    TC_RETURN_IF_ERROR(InColumn(column, ReadNumber(cell, {}, number)));
    number = number.Trimmed();
    const std::optional<ShortDecimal> small = number.AsShort();
    cell = small ? Cell::Number(small->units, small->scale)
                 : Cell::Numeral(texts_.emplace_back(number.ToString()));
  }
  return absl::OkStatus();
}

}  // namespace tablecheck::audit
