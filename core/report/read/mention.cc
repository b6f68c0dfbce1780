#include "core/report/read/mention.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/text.h"
#include "re2/re2.h"

namespace tablecheck::report {

std::string Mention::AsClaim() const {
  if (!number.places) return number.value->ToString();
  const int places = *number.places;
  const Integer units(number.value->ToRational() * PowerOfTen(places));
  if (places >= 0 || units == 0) return Decimal(units, std::max(places, 0)).ToString();
  return absl::StrCat(units.get_str(), "e", -places);
}

Closeness Mention::ClosenessWith(const std::optional<Decimal>& tolerance) const {
  if (side) return {.side = side};
  if (!number.places) return {.tolerance = Decimal(1, 1)};
  return {.rounding = Rounding::kNearest,
          .tolerance =
              is_printed_float ? std::max(tolerance, std::optional(Decimal(1, 12))) : tolerance};
}

void Mention::Scale(int power) {
  if (power == 0 || !number.value || !number.places) return;
  number.value = *number.value * Fraction{AsDecimal(Fraction::Of(PowerOfTen(power))).value()};
  *number.places -= power;
  shift += power;
}

std::string Mention::Rewrite(std::string_view text, const Fraction& value) const {
  const bool has_digits =
      number.places && digits_begin < text.size() &&
      text.substr(digits_begin, digits_end - digits_begin).find_first_not_of("0123456789.,'’   ") ==
          text.npos;
  const int own_shift = has_digits ? shift : 0;
  const Rational size = abs(value.ToRational()) * PowerOfTen(-own_shift);
  int places = has_digits ? std::max(*number.places + shift, 0) : 0;
  // Enough to tell it from a loose claim.
  while ((side || !has_digits) && size != 0 && size * PowerOfTen(places) < 100) ++places;
  std::string digits =
      Decimal(Integer(Round(size, places, Rounding::kHalfUp) * PowerOfTen(places)), places)
          .ToString();
  const std::string_view own = text.substr(digits_begin, digits_end - digits_begin);
  if (const size_t whole = LeadingDigits(digits); LeadingDigits(own) <= 3) {
    digits = WithCommas(digits.substr(0, whole)) + digits.substr(whole);
  }
  if (has_decimal_comma) digits = absl::StrReplaceAll(digits, {{",", "."}, {".", ","}});
  const std::string_view sign = value < Fraction() ? "-" : "";
  if (!has_digits) return absl::StrCat(sign, digits);
  static const RE2 money(R"(((?:\b[A-Z]{1,3})?\p{Sc} ?|\b[A-Z]{3} ))");
  static const RE2 signs(R"([-)+].*| or .*)");
  std::string lead;
  RE2::PartialMatch(text.substr(begin, digits_begin - begin), money, &lead);
  std::string unit(text.substr(digits_end, end - digits_end));
  RE2::Replace(&unit, signs, "");
  return absl::StrCat(sign, lead, digits, unit);
}

}  // namespace tablecheck::report
