#include "core/check/claim/claimed_number.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"
#include "core/values/bounds.h"
#include "re2/re2.h"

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

bool IsOn(Side side, std::strong_ordering order) {
  if (std::is_eq(order)) return side == Side::kAtLeast || side == Side::kAtMost;
  return std::is_gt(order) == (side <= Side::kAtLeast);
}

// The values for which a claim holds are a range around it, and under a tolerance perhaps 0.
bool HoldsBetween(const ClaimedNumber& claim, const Fraction& computed,
                  const Closeness& closeness) {
  const Fraction low = LowOf(computed);
  const Fraction high = HighOf(computed);
  const auto is_in_range = [&](const Fraction& end) {
    return claim.Holds(
        end, end == Fraction() ? Closeness{closeness.rounding, closeness.places} : closeness);
  };
  if (is_in_range(low) && is_in_range(high)) return true;
  for (const Fraction& point : {low, high, Fraction(), claim.value.value()}) {
    if (low <= point && point <= high && claim.Holds(point, closeness)) ThrowUndecided();
  }
  return false;
}

// A report is often written with points whatever its source has. The plain format is safe unless
// the point could separate thousands.
NumberFormat MarksFor(std::string_view text, NumberFormat format) {
  const bool is_plain =
      Numeral::Scan(text) && !(format.decimal_comma && Respell(text, {true, true}));
  return is_plain ? NumberFormat() : format;
}

// Takes a word or a letter for a power of ten from after the last digit, and gives that power.
int TakeScale(std::string& text) {
  // In lower case, M, B and T are as likely to be metres, bytes and tonnes.
  static const RE2 pattern(
      R"((.*\d)[ \x{A0}\x{202F}]?(?:((?i:k|thousand))|(M|(?i:mn|million))|(B|(?i:bn|billion))|)"
      R"((T|(?i:tn|trillion)))([^\pL\d]\D*)?)");
  std::string_view start;
  std::array<std::string_view, 4> scales;
  std::string_view end;
  if (!RE2::FullMatch(text, pattern, &start, scales.data(), &scales[1], &scales[2], &scales[3],
                      &end)) {
    return 0;
  }
  const auto found = std::ranges::find_if_not(scales, &std::string_view::empty) - scales.begin();
  text = absl::StrCat(start, end);
  return 3 * static_cast<int>(found + 1);
}

absl::StatusOr<ClaimedNumber> ReadAsProse(std::string text, NumberFormat format) {
  const int power = CouldBeNumber(text) ? 0 : TakeScale(text);
  const SignedText parts = SignedText::Split(text);
  if (parts.digits.empty() || (power > 0 && parts.unit == kPercent)) return absl::UnknownError("");
  const NumberFormat marks{format.decimal_comma, true, format.is_open, format.is_open};
  TC_ASSIGN_OR_RETURN(WrittenNumber number,
                      ReadNumber(Cell::Text(parts.digits), MarksFor(parts.digits, marks)));
  // Like 0e9, 0M has no significant digit.
  if (power > 0 && number.value == Decimal()) return absl::UnknownError("");
  const int shift = parts.unit == kPercent ? -2 : power;
  const Decimal scale = shift < 0 ? Decimal(1, -shift) : Decimal::OfUnits(kPowersOfTen[shift], 0);
  return ClaimedNumber{Fraction{number.value * (parts.is_negative ? -scale : scale)},
                       number.places - shift, parts.unit == kPercent ? "" : parts.unit};
}

}  // namespace

absl::StatusOr<ClaimedNumber> ClaimedNumber::Read(const Cell& cell, NumberFormat format) {
  if (cell.is_null()) return ClaimedNumber();
  const std::string text(absl::StripAsciiWhitespace(PrintCell(cell)));
  if (absl::EqualsIgnoreCase(text, "null")) return ClaimedNumber();
  if (const size_t slash = text.find('/'); slash != std::string::npos && IsMeantAsNumber(text)) {
    TC_ASSIGN_OR_RETURN(Fraction quotient, ReadQuotient(text, slash));
    return ClaimedNumber{std::move(quotient)};
  }
  const NumberFormat own = MarksFor(text, format);
  absl::StatusOr<WrittenNumber> number = ReadNumber(cell, own);
  if (CauseOf(number.status()) == kNonNumericValue.word && cell.kind() == Cell::Kind::kText) {
    if (absl::StatusOr<ClaimedNumber> prose = ReadAsProse(text, format); prose.ok()) return prose;
    if (IsMeantAsNumber(text) &&
        (text.ends_with('m') || text.ends_with('b') || text.ends_with('t'))) {
      return Refusal(kNonNumericValue, "",
                     Quote(text) + " is not a number; write a scale as K, M, B or T, as in 1.2M");
    }
  }
  TC_RETURN_IF_ERROR(number.status());
  // A program writes 2e+16 because it is short, not because it was rounded to 16 zeros.
  if (cell.kind() != Cell::Kind::kText) number->places = std::max(number->places, 0);
  if (number->places < 0 && number->value == Decimal()) {
    return Refusal(kInvalidClaimedValue, "",
                   Quote(text) + " has no significant digit; for zero, write 0");
  }
  return ClaimedNumber{Fraction{std::move(number->value)}, number->places,
                       own.unit == kPercent ? "" : own.unit};
}

bool ClaimedNumber::Holds(const Value& computed, const Closeness& closeness) const {
  if (closeness.side) return computed && value && IsOn(*closeness.side, *computed <=> *value);
  if (closeness.rounding == Rounding::kNearest) {
    return std::ranges::any_of(std::array{Rounding::kHalfUp, Rounding::kHalfEven}, [&](auto rule) {
      return Holds(computed, {rule, closeness.places, closeness.tolerance});
    });
  }
  if (computed && value && !computed->is_exact()) {
    return value->is_exact() ? HoldsBetween(*this, *computed, closeness) : computed == value;
  }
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

bool ClaimedNumber::CouldComeFrom(const Value& mistaken, const Closeness& closeness) const {
  return Holds(mistaken, {Rounding::kNearest, closeness.places}) || Holds(mistaken, closeness);
}

Integer ClaimedNumber::Digits() const {
  const Rational size = abs(value.value().ToRational());
  return places ? Integer(size * PowerOfTen(*places)) : size.get_num();
}

}  // namespace tablecheck
