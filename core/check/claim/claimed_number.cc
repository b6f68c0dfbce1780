#include "core/check/claim/claimed_number.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"

namespace tablecheck {
namespace {

absl::StatusOr<Fraction> ReadQuotient(std::string_view text, size_t slash) {
  absl::StatusOr<WrittenNumber> dividend = ReadNumber(Cell::Text(text.substr(0, slash)));
  absl::StatusOr<WrittenNumber> divisor = ReadNumber(Cell::Text(text.substr(slash + 1)));
  if (dividend.ok() && divisor.ok() && dividend->value.scale() == 0 &&
      divisor->value.scale() == 0 && divisor->value > Decimal()) {
    return Fraction{std::move(dividend->value), std::move(divisor->value)};
  }
  return Refusal(kInvalidClaimedValue, "",
                 absl::StrCat(Quote(text), " is not a fraction of integers like 14/3"));
}

// The least and the greatest value within `tolerance` of `exact`.
std::pair<Fraction, Fraction> Around(const Fraction& exact, const Decimal& tolerance) {
  const auto sign = exact.dividend <=> Decimal();
  if (std::is_eq(sign)) return {{-tolerance}, {tolerance}};
  const Decimal margin = exact.dividend * (std::is_lt(sign) ? -tolerance : tolerance);
  std::pair bounds(exact, exact);
  bounds.first.dividend += -margin;
  bounds.second.dividend += margin;
  return bounds;
}

}  // namespace

NumberFormat FormatOfClaim(std::string_view text, NumberFormat format) {
  const bool is_plain =
      Numeral::Scan(text) && !(format.decimal_comma && Respell(text, {true, true}));
  return is_plain ? NumberFormat() : format;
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
  TC_ASSIGN_OR_RETURN(WrittenNumber number, ReadNumber(cell, FormatOfClaim(claimed.text, format)));
  // A program writes 2e+16 because it is short, not because it was rounded to 16 zeros.
  if (cell.kind() != Cell::Kind::kText) number.places = std::max(number.places, 0);
  if (number.places < 0 && number.value == Decimal()) {
    return Refusal(kInvalidClaimedValue, "",
                   Quote(claimed.text) + " has no significant digit; for zero, write 0");
  }
  claimed.value = Fraction{std::move(number.value)};
  claimed.places = number.places;
  return claimed;
}

absl::StatusOr<Claimed> Claimed::ReadProse(const Cell& cell, NumberFormat format) {
  absl::StatusOr<Claimed> plain = Read(cell, format);
  if (CauseOf(plain.status()) != kNonNumericValue.word || cell.kind() != Cell::Kind::kText) {
    return plain;
  }
  std::string_view text = absl::StripAsciiWhitespace(cell.text());
  const auto take_minus = [&] {
    return absl::ConsumePrefix(&text, "-") || absl::ConsumePrefix(&text, "\u2212");
  };
  bool is_negative = take_minus();
  if (!is_negative) absl::ConsumePrefix(&text, "+");
  for (const std::string_view sign : {"$", "\u20AC", "\u00A3", "\u00A5"}) {
    if (absl::ConsumePrefix(&text, sign) || absl::ConsumeSuffix(&text, sign)) break;
  }
  text = absl::StripAsciiWhitespace(text);
  is_negative = is_negative || take_minus();
  constexpr auto kUnits =
      std::to_array<std::pair<char, int>>({{'%', -2}, {'k', 3}, {'K', 3}, {'M', 6}, {'B', 9}});
  const auto* const unit =
      std::ranges::find_if(kUnits, [&](const auto& each) { return text.ends_with(each.first); });
  const int power = unit == kUnits.end() ? 0 : unit->second;
  text = absl::StripAsciiWhitespace(text.substr(0, text.size() - (power == 0 ? 0 : 1)));
  if (LeadingDigits(text) > 0 &&
      (text.ends_with('m') || text.ends_with("bn") || text.ends_with("illion"))) {
    return Refusal(kNonNumericValue, "",
                   Quote(cell.text()) + " is not a number; write a scale as K, M or B, as in 1.2M");
  }
  if (text.empty() || text.starts_with('-') || text.starts_with('+')) return plain;
  absl::StatusOr<Claimed> claimed =
      Read(Cell::Text(text), {format.decimal_comma, true, format.is_open, format.is_open});
  // Like 0e9, 0M has no significant digit.
  if (!claimed.ok() || !claimed->places || (power > 0 && claimed->value == Fraction())) {
    return plain;
  }
  Decimal& number = claimed->value.value().dividend;
  const Decimal scale = power < 0 ? Decimal(1, -power) : Decimal::OfUnits(kPowersOfTen[power], 0);
  number = number * (is_negative ? -scale : scale);
  *claimed->places -= power;
  claimed->text = absl::StripAsciiWhitespace(cell.text());
  return claimed;
}

bool Claimed::Holds(const Value& computed, const Closeness& closeness) const {
  if (computed == value) return true;
  if (!computed || !value) return false;
  if (!closeness.rounding || !places) {
    if (!closeness.tolerance) return false;
    const auto [low, high] = Around(*computed, *closeness.tolerance);
    return low <= *value && *value <= high;
  }
  const auto rounded = [&](const Rational& number) {
    return Round(number, closeness.places.value_or(*places), *closeness.rounding);
  };
  const Rational claimed = value->ToRational();
  if (!closeness.tolerance) return rounded(computed->ToRational()) == claimed;
  // Rounding keeps order, so every result between those of the two ends is reached.
  const auto [low, high] = Around(*computed, *closeness.tolerance);
  return rounded(claimed) == claimed && rounded(low.ToRational()) <= claimed &&
         claimed <= rounded(high.ToRational());
}

bool Claimed::CouldComeFrom(const Value& mistaken, const Closeness& closeness) const {
  return Holds(mistaken, {Rounding::kHalfUp, closeness.places}) ||
         Holds(mistaken, {Rounding::kHalfEven, closeness.places}) || Holds(mistaken, closeness);
}

Integer Claimed::Digits() const {
  const Rational size = abs(value.value().ToRational());
  return places ? Integer(size * PowerOfTen(*places)) : size.get_num();
}

}  // namespace tablecheck
