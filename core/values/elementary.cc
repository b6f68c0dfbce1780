#include "core/values/elementary.h"

#include <mpfr.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/base/work.h"
#include "core/values/bounds.h"

namespace tablecheck {
namespace {

constexpr double kDigitsPerBit = 0.30103;

// A binary number that is on one side of a true value: below it for MPFR_RNDD, above for MPFR_RNDU.
class Side {
 public:
  // Of the number's bound on that side.
  Side(const Fraction& number, mpfr_rnd_t way, int digits) : way_(way) {
    // MPFR keeps constants for each thread, and leaves it to the thread to free them.
    struct Constants {
      ~Constants() { mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE); }
    };
    thread_local const Constants constants;
    Work::Poll();
    constexpr int kSpareBits = 40;
    mpfr_init2(value_, std::lround(digits / kDigitsPerBit) + kSpareBits);
    const Fraction bound = way == MPFR_RNDD ? LowOf(number) : HighOf(number);
    mpfr_set_z(value_, bound.dividend.ToUnits().get_mpz_t(), way);
    if (bound.is_decimal() && bound.dividend.scale() == 0) return;
    const Integer divisor = bound.divisor.ToUnits() * TenToThe(bound.dividend.scale());
    mpfr_div_z(value_, value_, divisor.get_mpz_t(), way);
  }
  Side(const Side&) = delete;
  Side& operator=(const Side&) = delete;
  ~Side() { mpfr_clear(value_); }

  // `function` never falls.
  void Apply(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)) { function(value_, value_, way_); }

  // About how many digits it has before its point.
  int size() const {
    return mpfr_regular_p(value_) ? static_cast<int>(std::ceil(
                                        static_cast<double>(mpfr_get_exp(value_)) * kDigitsPerBit))
                                  : 0;
  }

  Decimal ToDecimal(int places, const Integer& unit) {
    mpfr_mul_z(value_, value_, unit.get_mpz_t(), way_);
    Integer units;
    mpfr_get_z(units.get_mpz_t(), value_, way_);
    return {units, places};
  }

 private:
  mpfr_t value_;
  mpfr_rnd_t way_;
};

// `function` never falls, and is finite between the number's bounds.
Fraction BoundsOfRising(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t), const Fraction& number,
                        int digits, Bounds::Form form) {
  Side low(number, MPFR_RNDD, digits);
  Side high(number, MPFR_RNDU, digits);
  low.Apply(function);
  high.Apply(function);
  const int places = std::max(0, digits - std::max(low.size(), high.size()));
  const Integer unit = TenToThe(places);
  return Between(low.ToDecimal(places, unit), high.ToDecimal(places, unit), std::move(form));
}

absl::Status HasNoValue(std::string_view what) {
  return Refusal(kUndefinedResult, "", absl::StrCat(what, " has no value"));
}

absl::StatusOr<Fraction> WholePowerOf(Fraction square, const Integer& exponent) {
  if (exponent < 0 && square == Fraction()) return DivisionByZero();
  const Fraction one{Decimal(1)};
  Fraction power = one;
  const Integer size = abs(exponent);
  for (size_t bit = 0, count = mpz_sizeinbase(size.get_mpz_t(), 2); bit < count; ++bit) {
    if (bit > 0) square = square * square;
    TC_RETURN_IF_ERROR(CheckSize(square));
    if (mpz_tstbit(size.get_mpz_t(), bit) != 0) power = power * square;
  }
  return exponent < 0 ? one / power : power;
}

// The fraction with the least denominator between the two, if that is small.
std::optional<Rational> SimplestBetween(const Rational& low, const Rational& high,
                                        int steps_left = 12) {
  Integer whole;
  mpz_fdiv_q(whole.get_mpz_t(), high.get_num_mpz_t(), high.get_den_mpz_t());
  if (whole >= low) return Rational(whole);
  if (steps_left == 0) return std::nullopt;
  const auto rest = SimplestBetween(1 / (high - whole), 1 / (low - whole), steps_left - 1);
  return rest ? std::optional(Rational(whole + 1 / *rest)) : std::nullopt;
}

// None unless it is a fraction.
std::optional<Fraction> ExactPowerOf(const Fraction& base, const Rational& exponent) {
  if (!base.is_exact() || !exponent.get_den().fits_uint_p()) return std::nullopt;
  const std::optional<Rational> root = ExactRoot(base.ToRational(), exponent.get_den().get_ui());
  if (!root) return std::nullopt;
  absl::StatusOr<Fraction> power = WholePowerOf(Fraction::Of(*root), exponent.get_num());
  return power.ok() ? std::optional(*std::move(power)) : std::nullopt;
}

}  // namespace

absl::Status DivisionByZero() { return Refusal(kUndefinedResult, "", "division by zero"); }

Fraction SignedRoot(const Rational& square, int digits) {
  if (square < 0) return -SignedRoot(-square, digits);
  if (const std::optional<Rational> root = ExactRoot(square, 2)) return Fraction::Of(*root);
  return BoundsOfRising(mpfr_sqrt, Fraction::Of(square), digits, {square});
}

absl::StatusOr<Fraction> SquareRootOf(const Fraction& number, int digits) {
  if (number < Fraction()) return HasNoValue("the square root of a negative number");
  if (number.is_exact()) return SignedRoot(number.ToRational(), digits);
  if (LowOf(number) < Fraction()) ThrowUndecided();
  return BoundsOfRising(mpfr_sqrt, number, digits, FormOfCall("sqrt", number));
}

absl::StatusOr<Fraction> NaturalLogarithmOf(const Fraction& number, int digits) {
  if (number <= Fraction()) return HasNoValue("the logarithm of zero or a negative number");
  if (LowOf(number) <= Fraction()) ThrowUndecided();
  if (AreSurelyEqual(number, {Decimal(1)})) return Fraction();
  return BoundsOfRising(mpfr_log, number, digits, FormOfCall("ln", number));
}

absl::StatusOr<Fraction> LogarithmOf(const Fraction& base, const Fraction& number, int digits) {
  TC_ASSIGN_OR_RETURN(const Fraction divisor, NaturalLogarithmOf(base, digits));
  TC_ASSIGN_OR_RETURN(const Fraction dividend, NaturalLogarithmOf(number, digits));
  if (divisor == Fraction()) return DivisionByZero();
  Fraction logarithm = dividend / divisor;
  const auto guess = SimplestBetween(LowOf(logarithm).ToRational(), HighOf(logarithm).ToRational());
  const std::optional<Fraction> power = guess ? ExactPowerOf(base, *guess) : std::nullopt;
  return guess && power && AreSurelyEqual(*power, number) ? Fraction::Of(*guess) : logarithm;
}

absl::StatusOr<Fraction> ExponentialOf(const Fraction& number, int digits) {
  constexpr int64_t kMaxSize = 10'000;
  if (HighOf(number) > Fraction{Decimal(kMaxSize)} ||
      LowOf(number) < Fraction{Decimal(-kMaxSize)}) {
    return Refusal(
        kLimitExceeded, "",
        absl::StrCat("a power must lie between exp(-", kMaxSize, ") and exp(", kMaxSize, ")"));
  }
  return BoundsOfRising(mpfr_exp, number, digits, FormOfCall("exp", number));
}

absl::StatusOr<Fraction> PowerOf(const Fraction& base, const Fraction& exponent, int digits) {
  const std::optional<Rational> exact =
      exponent.is_exact() ? std::optional(exponent.ToRational()) : std::nullopt;
  if (exact && exact->get_den() == 1) return WholePowerOf(base, exact->get_num());
  if (base < Fraction()) {
    // Bounds may hide a whole exponent.
    if (!exact) ThrowUndecided();
    return HasNoValue("a negative number to a power that is not whole");
  }
  if (base == Fraction()) {
    return exponent > Fraction() ? absl::StatusOr<Fraction>(base) : DivisionByZero();
  }
  if (auto power = exact ? ExactPowerOf(base, *exact) : std::nullopt) return *std::move(power);
  if (exact && exact->get_den() == 2) {
    TC_ASSIGN_OR_RETURN(const Fraction root, SquareRootOf(base, digits));
    return WholePowerOf(root, exact->get_num());
  }
  // The logarithm's error grows with the exponent.
  constexpr int kSpareDigits = 6;
  TC_ASSIGN_OR_RETURN(const Fraction logarithm, NaturalLogarithmOf(base, digits + kSpareDigits));
  return ExponentialOf(logarithm * exponent, digits);
}

}  // namespace tablecheck
