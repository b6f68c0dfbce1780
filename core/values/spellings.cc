#include "core/values/spellings.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"
#include "core/values/floats.h"

namespace tablecheck {
namespace {

// Removes separators that stand between whole groups of three digits. Any other stays, and makes
// the text no number.
std::string WithoutThousands(std::string_view text, bool decimal_comma) {
  const size_t sign = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  const size_t first_group = LeadingDigits(text.substr(sign));
  if (first_group < 1 || first_group > 3 || text[sign] == '0') return std::string(text);
  std::string plain(text.substr(0, sign + first_group));
  text.remove_prefix(plain.size());
  for (const std::string_view separator :
       {decimal_comma ? "." : ",", " ", "\u00A0", "\u202F", "'", "\u2019"}) {
    if (!text.starts_with(separator)) continue;
    while (text.starts_with(separator) && LeadingDigits(text.substr(separator.size())) == 3) {
      plain += text.substr(separator.size(), 3);
      text.remove_prefix(separator.size() + 3);
    }
    break;
  }
  return plain.append(text);
}

absl::Status NotANumber(std::string_view text, NumberFormat format) {
  const auto refuse = [&](std::string_view advice, const std::vector<Option>& options) {
    return Refusal(kNonNumericValue, "", absl::StrCat(Quote(text), " is not a number; ", advice),
                   options);
  };
  const bool by_comma = Respell(text, {true, false}).has_value();
  const bool by_thousands = Respell(text, {false, true}).has_value();
  const bool by_both = Respell(text, {true, true}).has_value();
  constexpr std::string_view kWouldRead = "it would be read with";
  if (format.decimal_comma && by_both) return refuse(kWouldRead, {{"thousands"}});
  if (format.decimal_comma && by_thousands) return refuse("it does not fit", {{"decimal_comma"}});
  if (by_comma && by_thousands) {
    return refuse("it would be read, each time in another way, with",
                  {{"decimal_comma"}, {"thousands"}});
  }
  if (by_comma) return refuse(kWouldRead, {{"decimal_comma"}});
  if (by_thousands) return refuse(kWouldRead, {{"thousands"}});
  if (by_both) return refuse(kWouldRead, {{"decimal_comma+thousands"}});
  if (IsMeantAsNumber(text)) {
    return refuse("write it like -1234.5, with no unit, brackets or other symbol", {});
  }
  return refuse("if it stands for a missing value, use", {{"null_tokens", Quote(text)}});
}

}  // namespace

std::optional<std::string> Respell(std::string_view text, NumberFormat format) {
  text = absl::StripAsciiWhitespace(text);
  std::string plain =
      format.thousands ? WithoutThousands(text, format.decimal_comma) : std::string(text);
  if (format.decimal_comma) {
    if (absl::StrContains(plain, '.')) return std::nullopt;
    std::ranges::replace(plain, ',', '.');
  }
  if (!Numeral::Scan(plain)) return std::nullopt;
  return plain;
}

bool IsMeantAsNumber(std::string_view text) {
  return !text.starts_with('#') && std::ranges::any_of(text, absl::ascii_isdigit);
}

absl::StatusOr<WrittenNumber> ReadNumber(const Cell& cell, NumberFormat format) {
  if (cell.kind() != Cell::Kind::kText) format = {};
  std::optional<ShortDecimal> usual;
  if (cell.kind() == Cell::Kind::kNumber) usual = {cell.units(), cell.scale()};
  if (cell.has_text() && !format.decimal_comma) usual = ScanShortDecimal(cell.text());
  if (usual) return WrittenNumber{Decimal(usual->units, usual->scale), usual->scale};

  const std::string text = PrintCell(cell);
  const std::optional<std::string> plain = Respell(text, format);
  const std::optional<Numeral> numeral = plain ? Numeral::Scan(*plain) : std::nullopt;
  if (!numeral) return NotANumber(text, format);
  if (plain->size() > kMaxNumberChars || std::abs(numeral->exponent) > kMaxExponent) {
    return Refusal(
        kLimitExceeded, "",
        absl::StrCat(Quote(text), " is too large: a number may have at most ", kMaxNumberChars,
                     " characters and an exponent within ±", kMaxExponent));
  }
  usual = ScanShortDecimal(*plain);
  return WrittenNumber{usual ? Decimal(usual->units, usual->scale) : Decimal(*numeral),
                       static_cast<int>(numeral->places())};
}

bool HasLeadingZero(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  return text.size() > 1 && text[0] == '0' && absl::ascii_isdigit(text[1]);
}

// StartsLikeData knows how each of these begins.
bool MeansTotal(std::string_view text) {
  text = absl::StripSuffix(text, ":");
  for (const std::string_view word : {"total", "totals", "subtotal", "grand total"}) {
    if (absl::EqualsIgnoreCase(text, word)) return true;
  }
  return false;
}

std::optional<bool> ScanBoolean(std::string_view text) {
  if (absl::EqualsIgnoreCase(text, "true") || absl::EqualsIgnoreCase(text, "t")) return true;
  if (absl::EqualsIgnoreCase(text, "false") || absl::EqualsIgnoreCase(text, "f")) return false;
  return std::nullopt;
}

std::string PrintCell(const Cell& cell) {
  if (cell.has_text()) return std::string(cell.text());
  if (cell.kind() == Cell::Kind::kBoolean) return cell.boolean() ? "true" : "false";
  if (cell.kind() == Cell::Kind::kFloat) return PrintFloat(cell.binary_float());
  if (cell.scale() == 0) return absl::StrCat(cell.units());
  return Decimal(cell.units(), cell.scale()).ToString();
}

}  // namespace tablecheck
