#include "core/audit/cleaning.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/audit/numbers.h"
#include "core/error.h"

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
    : columns_(columns),
      null_tokens_(null_tokens),
      notes_(notes),
      tokens_match_typed_cells_(std::ranges::any_of(null_tokens,
                                                    [](const std::string& token) {
                                                      return Numeral::Scan(token) ||
                                                             token == "true" || token == "false";
                                                    })),
      texts_(columns.size()) {}

absl::Status Cleaner::InColumn(size_t column, const absl::Status& status) const {
  return status.ok() ? status : Within("column " + Quote(columns_[column]), status);
}

absl::Status Cleaner::CleanCell(Cell& cell, size_t column) {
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
    cell = Cell::Numeral(texts_[column] = ShortestDecimal(cell.binary_float()));
  }
  const auto is_token = [&](std::string_view text) {
    return std::ranges::count(null_tokens_, text) > 0;
  };
  if (cell.has_text() ? is_token(cell.text())
                      : tokens_match_typed_cells_ && is_token(PrintCell(cell))) {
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
                 : Cell::Numeral(texts_[column] = number.ToString());
  }
  return absl::OkStatus();
}

}  // namespace tablecheck::audit
