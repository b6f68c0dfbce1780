#include "core/values/rounding.h"

namespace tablecheck {

Rational Round(const Rational& value, int places, Rounding rounding) {
  const Rational scaled = abs(value) * PowerOfTen(places);
  Integer units = scaled.get_num() / scaled.get_den();
  const int past_half = cmp(scaled - units, Rational(1, 2));
  const bool tie_goes_up = rounding == Rounding::kHalfUp || units % 2 != 0;
  if (rounding != Rounding::kDown && (past_half > 0 || (past_half == 0 && tie_goes_up))) ++units;
  return sgn(value) * units * PowerOfTen(-places);
}

std::optional<Decimal> AsDecimal(const Fraction& value) {
  if (value.is_decimal()) return value.dividend.Trimmed();
  const Rational exact = value.ToRational();
  // A denominator of only twos and fives has no more of either than it has bits.
  const int places = static_cast<int>(mpz_sizeinbase(exact.get_den_mpz_t(), 2));
  const Rational units = exact * PowerOfTen(places);
  if (units.get_den() != 1) return std::nullopt;
  return Decimal(units.get_num(), places).Trimmed();
}

std::string ToDecimalText(const Rational& value) {
  if (const std::optional<Decimal> whole = AsDecimal(Fraction::Of(value))) return whole->ToString();
  constexpr int kUsualPlaces = 12;
  int places = kUsualPlaces;
  while (Round(value, places - kUsualPlaces / 2, Rounding::kDown) == 0) places += kUsualPlaces;
  const Integer units(Round(value, places, Rounding::kHalfUp) * PowerOfTen(places));
  return Decimal(units, places).ToString();
}

}  // namespace tablecheck
