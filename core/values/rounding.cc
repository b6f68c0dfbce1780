#include "core/values/rounding.h"
#include "core/values/bounds.h"

namespace tablecheck {

Rational Round(const Rational& value, int places, Rounding rounding) {
  const Rational scaled = abs(value) * PowerOfTen(places);
  Integer units = scaled.get_num() / scaled.get_den();
  const int past_half = cmp(scaled - units, Rational(1, 2));
  const bool tie_goes_up = rounding != Rounding::kHalfEven || units % 2 != 0;
  if (rounding != Rounding::kDown && (past_half > 0 || (past_half == 0 && tie_goes_up))) ++units;
  return sgn(value) * units * PowerOfTen(-places);
}

std::optional<Decimal> AsDecimal(const Fraction& value) {
  if (value.is_decimal()) return value.dividend.Trimmed();
  if (!value.is_exact()) return std::nullopt;
  const Rational exact = value.ToRational();
  Integer rest;
  const auto twos = mpz_remove(rest.get_mpz_t(), exact.get_den_mpz_t(), Integer(2).get_mpz_t());
  const auto fives = mpz_remove(rest.get_mpz_t(), rest.get_mpz_t(), Integer(5).get_mpz_t());
  if (rest != 1) return std::nullopt;
  const auto places = static_cast<int>(std::max(twos, fives));
  return Decimal(Integer(exact * PowerOfTen(places)), places);
}

std::string ToDecimalText(const Rational& value) { return ToDecimalText(Fraction::Of(value)); }

std::string ToDecimalText(const Fraction& value) {
  if (const std::optional<Decimal> whole = AsDecimal(value)) return whole->ToString();
  const Rational low = LowOf(value).ToRational();
  const Rational high = HighOf(value).ToRational();
  constexpr int kUsualPlaces = 12;
  int places = kUsualPlaces;
  while (Round(std::max<Rational>(abs(low), abs(high)), places - kUsualPlaces / 2,
               Rounding::kDown) == 0) {
    places += kUsualPlaces;
  }
  const auto rounded = [&](const Rational& end) { return Round(end, places, Rounding::kHalfUp); };
  while (places > 0 && rounded(low) != rounded(high)) --places;
  return Decimal(Integer(rounded(low) * PowerOfTen(places)), places).ToString();
}

}  // namespace tablecheck
