#include "core/audit/numbers.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"

namespace tablecheck::audit {
namespace {

size_t LeadingDigits(std::string_view text) {
  return std::ranges::find_if_not(text, absl::ascii_isdigit) - text.begin();
}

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

// `text` with a decimal point and no separators, if it is a number in this format.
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

// A spreadsheet's errors, such as #DIV/0!, are not.
bool IsMeantAsNumber(std::string_view text) {
  return !text.starts_with('#') && std::ranges::any_of(text, absl::ascii_isdigit);
}

std::string Advice(std::string_view text, NumberFormat format) {
  const bool by_comma = Respell(text, {true, false}).has_value();
  const bool by_thousands = Respell(text, {false, true}).has_value();
  const bool by_both = Respell(text, {true, true}).has_value();
  if (format.decimal_comma && by_both) return "--thousands would read it";
  if (format.decimal_comma && by_thousands) return "it does not fit --decimal-comma";
  if (by_comma && by_thousands) {
    return "--decimal-comma or --thousands would read it, each in its own way";
  }
  if (by_comma) return "--decimal-comma would read it";
  if (by_thousands) return "--thousands would read it";
  if (by_both) return "--decimal-comma with --thousands would read it";
  if (IsMeantAsNumber(text)) return "write it like -1234.5, with no unit, brackets or other symbol";
  return absl::StrCat("if it stands for a missing value, use --null ", Quote(text));
}

absl::Status ReadSpelling(const Cell& cell, NumberFormat format, Decimal& number, int& places) {
  const std::string text = PrintCell(cell);
  if (cell.kind() != Cell::Kind::kText) format = {};
  const std::optional<std::string> plain = Respell(text, format);
  const std::optional<Numeral> numeral = plain ? Numeral::Scan(*plain) : std::nullopt;
  if (!numeral) {
    return Refusal(kNonNumericValue, "",
                   absl::StrCat(Quote(text), " is not a number; ", Advice(text, format)));
  }
  if (plain->size() > kMaxNumberChars || std::abs(numeral->exponent) > kMaxExponent) {
    return Refusal(
        kLimitExceeded, "",
        absl::StrCat(Quote(text), " is too large: a number may have at most ", kMaxNumberChars,
                     " characters and an exponent within ±", kMaxExponent));
  }
  const std::optional<ShortDecimal> usual = ScanShortDecimal(*plain);
  number = usual ? Decimal(usual->units, usual->scale) : Decimal(*numeral);
  places = static_cast<int>(numeral->places());
  return absl::OkStatus();
}

absl::StatusOr<Fraction> ReadQuotient(std::string_view text, size_t slash) {
  Fraction fraction;
  if (ReadNumber(Cell::Text(text.substr(0, slash)), {}, fraction.dividend).ok() &&
      ReadNumber(Cell::Text(text.substr(slash + 1)), {}, fraction.divisor).ok() &&
      fraction.dividend.scale() == 0 && fraction.divisor.scale() == 0 &&
      fraction.divisor > Decimal()) {
    return fraction;
  }
  return Refusal(kInvalidClaimedValue, "",
                 absl::StrCat(Quote(text), " is not a fraction of integers like 14/3"));
}

}  // namespace

absl::Status ReadUnusualNumber(const Cell& cell, NumberFormat format, Decimal& number) {
  int places = 0;
  return ReadSpelling(cell, format, number, places);
}

std::string PrintCell(const Cell& cell) {
  if (cell.has_text()) return std::string(cell.text());
  if (cell.kind() == Cell::Kind::kBoolean) return cell.boolean() ? "true" : "false";
  if (cell.scale() == 0) return absl::StrCat(cell.units());
  return Decimal(cell.units(), cell.scale()).ToString();
}

Rational Round(const Rational& value, int places, Rounding rounding) {
  const Rational scaled = abs(value) * PowerOfTen(places);
  Integer units = scaled.get_num() / scaled.get_den();
  const int past_half = cmp(scaled - units, Rational(1, 2));
  const bool tie_goes_up = rounding == Rounding::kHalfUp || units % 2 != 0;
  if (rounding != Rounding::kDown && (past_half > 0 || (past_half == 0 && tie_goes_up))) ++units;
  return sgn(value) * units * PowerOfTen(-places);
}

std::string ToDecimalText(const Rational& value) {
  constexpr int kUsualPlaces = 12;
  // A denominator of only twos and fives has no more of either than it has bits.
  int places = static_cast<int>(mpz_sizeinbase(value.get_den_mpz_t(), 2));
  const bool ends = Round(value, places, Rounding::kDown) == value;
  if (!ends) {
    places = kUsualPlaces;
    while (Round(value, places - kUsualPlaces / 2, Rounding::kDown) == 0) places += kUsualPlaces;
  }
  const Decimal decimal(Integer(Round(value, places, Rounding::kHalfUp) * PowerOfTen(places)),
                        places);
  return ends ? decimal.Trimmed().ToString() : decimal.ToString();
}

absl::StatusOr<Claimed> Claimed::Read(const Cell& cell, NumberFormat format) {
  Claimed claimed;
  if (cell.is_null()) return claimed;
  claimed.text = absl::StripAsciiWhitespace(PrintCell(cell));
  if (absl::EqualsIgnoreCase(claimed.text, "null")) return claimed;
  if (const size_t slash = claimed.text.find('/');
      slash != std::string::npos && IsMeantAsNumber(claimed.text)) {
    TC_ASSIGN_OR_RETURN(claimed.value, ReadQuotient(claimed.text, slash));
    return claimed;
  }
  // A report is often written with points whatever its source has. That is safe to accept unless
  // the point could separate thousands.
  if (!Respell(claimed.text, {true, true}) && Numeral::Scan(claimed.text)) format = {};
  TC_RETURN_IF_ERROR(
      ReadSpelling(cell, format, claimed.value.emplace().dividend, claimed.places.emplace()));
  // A program writes 2e+16 because it is short, not because it was rounded to 16 zeros.
  if (cell.kind() != Cell::Kind::kText) claimed.places = std::max(claimed.places.value(), 0);
  return claimed;
}

bool Claimed::Holds(const Value& computed, std::optional<Rounding> rounding) const {
  if (computed == value) return true;
  return rounding && computed && value && places &&
         Round(computed->ToRational(), *places, *rounding) == value->ToRational();
}

Integer Claimed::Digits() const {
  return Integer(abs(value.value().ToRational()) * PowerOfTen(places.value()));
}

}  // namespace tablecheck::audit
