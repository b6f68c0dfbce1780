#include "core/values/decimal.h"

#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/base/work.h"
#include "core/values/bounds.h"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace tablecheck {
namespace {

// Left alone, GMP aborts when memory runs out. It is compiled to let exceptions through.
bool MakeGmpThrow() noexcept {
  static constexpr auto kChecked = [](void* memory) {
    return memory != nullptr ? memory : throw std::bad_alloc();
  };
  mp_set_memory_functions(
      [](size_t size) { return kChecked(std::malloc(size)); },
      [](void* old, size_t /*old_size*/, size_t size) { return kChecked(std::realloc(old, size)); },
      nullptr);
  return true;
}
[[maybe_unused]] const bool kGmpThrows = MakeGmpThrow();

}  // namespace

Integer TenToThe(int exponent) {
  Work::PollSometimes();
  Integer power;
  mpz_ui_pow_ui(power.get_mpz_t(), 10, exponent);
  return power;
}

Rational PowerOfTen(int exponent) {
  return exponent >= 0 ? Rational(TenToThe(exponent)) : Rational(1, TenToThe(-exponent));
}

Rational PowerOfTwo(int exponent) {
  const Rational one = 1;
  return exponent >= 0 ? Rational(one << exponent) : Rational(one >> -exponent);
}

Decimal::Decimal(const Integer& units, int32_t scale) : scale_(scale) {
  const mpz_srcptr number = units.get_mpz_t();
  if (mpz_size(number) <= 2 && mpz_getlimbn(number, 1) <= INT64_MAX) {
    units_ = (Int128{mpz_getlimbn(number, 1)} << 64 | mpz_getlimbn(number, 0)) * mpz_sgn(number);
    if (FitsWide(units_)) return;
  }
  units_ = 0;
  wide_units_ = std::make_unique<Integer>(units);
}

Decimal::Decimal(const Numeral& numeral) {
  const auto places = static_cast<int32_t>(numeral.places());
  // Left to choose a base, GMP takes "010" for eight.
  Integer units(std::string(numeral.whole).append(numeral.fraction), 10);
  if (places < 0) units *= TenToThe(-places);
  if (numeral.sign == '-') units = -units;
  *this = Decimal(units, std::max(places, 0));
}

// All arithmetic past 38 digits comes here, and one step of it can take milliseconds.
Integer Decimal::UnitsAt(int32_t scale) const {
  Work::Poll();
  Integer units = wide_units_ ? *wide_units_ : ToInteger(units_);
  if (scale != scale_) units *= TenToThe(scale - scale_);
  return units;
}

std::optional<int64_t> Decimal::ShortUnitsAt(int32_t scale) const {
  const std::optional<Int128> units = WideUnitsAt(scale);
  return units && FitsShort(*units) ? std::optional(static_cast<int64_t>(*units)) : std::nullopt;
}

Integer Decimal::ToInteger(Int128 units) {
  if (FitsShort(units)) return static_cast<int64_t>(units);
  const auto size = units < 0 ? -static_cast<unsigned __int128>(units) : units;
  Integer number;
  mp_limb_t* const limbs = mpz_limbs_write(number.get_mpz_t(), 2);
  limbs[0] = static_cast<uint64_t>(size);
  limbs[1] = static_cast<uint64_t>(size >> 64);
  mpz_limbs_finish(number.get_mpz_t(), units < 0 ? -2 : 2);
  return number;
}

std::optional<Int128> Decimal::WideUnitsAt(int32_t scale) const {
  Int128 units = units_;
  return !wide_units_ && ScaleUp(units, scale - scale_) ? std::optional(units) : std::nullopt;
}

void Decimal::AddUnaligned(const Decimal& other) {
  const int32_t scale = std::max(scale_, other.scale_);
  const std::optional<Int128> left = WideUnitsAt(scale);
  const std::optional<Int128> right = other.WideUnitsAt(scale);
  if (Int128 sum = 0; left && right && !__builtin_add_overflow(*left, *right, &sum)) {
    *this = OfUnits(sum, scale);
  } else {
    *this = Decimal(Integer(UnitsAt(scale) + other.UnitsAt(scale)), scale);
  }
}

Decimal Decimal::operator*(const Decimal& other) const {
  const int32_t scale = scale_ + other.scale_;
  Int128 product = 0;
  if (wide_units_ || other.wide_units_ || __builtin_mul_overflow(units_, other.units_, &product)) {
    return {Integer(UnitsAt(scale_) * other.UnitsAt(other.scale_)), scale};
  }
  return OfUnits(product, scale);
}

std::strong_ordering Decimal::CompareUnaligned(const Decimal& other) const {
  const int32_t scale = std::max(scale_, other.scale_);
  const std::optional<Int128> left = WideUnitsAt(scale);
  const std::optional<Int128> right = other.WideUnitsAt(scale);
  if (left && right) return *left <=> *right;
  return cmp(UnitsAt(scale), other.UnitsAt(scale)) <=> 0;
}

Decimal Decimal::Trimmed() const {
  int32_t scale = scale_;
  if (!wide_units_) {
    Int128 units = units_;
    for (; scale > 0 && !FitsShort(units) && units % 10 == 0; --scale) units /= 10;
    if (!FitsShort(units)) return OfUnits(units, scale);
    // One word divides several times as fast as two.
    auto word = static_cast<int64_t>(units);
    for (; scale > 0 && word % 10 == 0; --scale) word /= 10;
    return Decimal(word, scale);
  }
  Integer units = *wide_units_;
  // Halving the step keeps this quick for a number that ends in thousands of zeros.
  for (int32_t step = scale; step > 0; step = std::min(step / 2, scale)) {
    for (const Integer power = TenToThe(step); step <= scale && units % power == 0; scale -= step) {
      units /= power;
    }
  }
  return {units, scale};
}

Decimal Decimal::Units() const {
  Decimal units = *this;
  units.scale_ = 0;
  return units;
}

double Decimal::ToDouble() const {
  if (wide_units_ || scale_ > kMaxWideDigits) return ToRational().get_d();
  return static_cast<double>(units_) / static_cast<double>(kPowersOfTen[scale_]);
}

Rational Decimal::ToRational() const { return Fraction{*this}.ToRational(); }

std::string Decimal::ToString() const {
  const Integer units = UnitsAt(scale_);
  std::string digits = Integer(abs(units)).get_str();
  if (const auto places = static_cast<size_t>(scale_); places > 0) {
    if (digits.size() <= places) digits.insert(0, places + 1 - digits.size(), '0');
    digits.insert(digits.size() - places, 1, '.');
  }
  return units < 0 ? "-" + digits : digits;
}

Rational Fraction::ToRational() const {
  if (!is_exact()) ThrowUndecided();
  Rational number;
  number.get_num() = dividend.ToUnits();
  number.get_den() = divisor.ToUnits();
  if (dividend.scale() > 0) number.get_den() *= TenToThe(dividend.scale());
  number.canonicalize();
  return number;
}

size_t Fraction::heap_bytes() const {
  return dividend.heap_bytes() + (is_exact() ? divisor.heap_bytes() : bounds->heap_bytes());
}

std::strong_ordering Fraction::CompareUnlike(const Fraction& other) const {
  if (is_exact() && other.is_exact()) return dividend * other.divisor <=> other.dividend * divisor;
  const std::optional<std::strong_ordering> order = TryCompare(*this, other);
  if (!order) ThrowUndecided();
  return *order;
}

Fraction Fraction::operator-() const {
  return is_exact() ? Fraction{-dividend, divisor} : *this * Fraction{Decimal(-1)};
}

Fraction Fraction::operator*(const Fraction& other) const {
  if (!is_exact() || !other.is_exact()) return BoundedProduct(*this, other);
  return {dividend * other.dividend, divisor * other.divisor};
}

Fraction& Fraction::operator+=(const Fraction& other) {
  if (!is_exact() || !other.is_exact()) return *this = BoundedSum(*this, other);
  if (divisor == other.divisor) {
    dividend += other.dividend;
    return *this;
  }
  // What each divisor lacks of the common one.
  Decimal ours;
  Decimal theirs;
  const auto short_one = divisor.AsShort();
  if (const auto short_other = other.divisor.AsShort(); short_one && short_other) {
    const int64_t shared = std::gcd(short_one->units, short_other->units);
    ours = Decimal(short_other->units / shared);
    theirs = Decimal(short_one->units / shared);
  } else {
    const Integer shared = gcd(divisor.ToUnits(), other.divisor.ToUnits());
    ours = Decimal(Integer(other.divisor.ToUnits() / shared), 0);
    theirs = Decimal(Integer(divisor.ToUnits() / shared), 0);
  }
  dividend = dividend * ours;
  dividend += other.dividend * theirs;
  divisor = divisor * ours;
  return *this;
}

Fraction Fraction::operator/(const Fraction& other) const {
  if (!is_exact() || !other.is_exact()) return *this * InverseOf(other);
  const int32_t places = other.dividend.scale();
  const Decimal shift = places <= kMaxWideDigits ? Decimal::OfUnits(kPowersOfTen[places], 0)
                                                 : Decimal(TenToThe(places), 0);
  Fraction quotient{dividend * other.divisor * shift, divisor * other.dividend.Units()};
  if (quotient.divisor < Decimal()) quotient = {-quotient.dividend, -quotient.divisor};
  return quotient;
}

absl::Status CheckSize(const Fraction& number) {
  constexpr size_t kMaxBytes = kMaxDigits * 5 / 12 + 128;  // A byte holds 2.4 digits.
  if (std::max(number.dividend.heap_bytes(), number.divisor.heap_bytes()) <= kMaxBytes &&
      static_cast<size_t>(number.dividend.scale()) <= kMaxDigits) {
    return absl::OkStatus();
  }
  return Refusal(kLimitExceeded, "",
                 absl::StrCat("an exact number has grown past ", kMaxDigits,
                              " digits; round the quotients before adding them up"));
}

}  // namespace tablecheck
