// Exact arithmetic. Nothing here rounds or overflows.
#pragma once

#include <gmpxx.h>

#include <array>
#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "core/values/numeral.h"

namespace tablecheck {

using Integer = mpz_class;
using Rational = mpq_class;
using Int128 = __int128;

// The powers of ten that an Int128 holds. Units stay within the last, so that two can be compared
// or negated, and any number of 64-bit units added, with no check.
inline constexpr int kMaxWideDigits = 38;
inline constexpr std::array<Int128, kMaxWideDigits + 1> kPowersOfTen = [] {
  std::array<Int128, kMaxWideDigits + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();
inline constexpr Int128 kMaxWideUnits = kPowersOfTen.back();

inline bool FitsWide(Int128 units) { return units >= -kMaxWideUnits && units <= kMaxWideUnits; }
inline bool FitsShort(Int128 units) { return units == static_cast<int64_t>(units); }

// Multiplies by 10^places, which is not negative. False, and no change, past kMaxWideUnits.
inline bool ScaleUp(Int128& units, int32_t places) {
  if (places == 0 || units == 0) return true;
  if (places > kMaxWideDigits) return false;
  const Int128 limit = kPowersOfTen[kMaxWideDigits - places];
  if (units > limit || units < -limit) return false;
  units *= kPowersOfTen[places];
  return true;
}

Integer TenToThe(int exponent);
// For an exponent of either sign.
Rational PowerOfTen(int exponent);
Rational PowerOfTwo(int exponent);

// A decimal of any size, as units / 10^scale. A fraction would cost a gcd for every row; this way
// we reduce once, when someone asks for the result. Units of up to 38 digits take no allocation.
class Decimal {
 public:
  Decimal() = default;
  explicit Decimal(int64_t units, int32_t scale = 0) : units_(units), scale_(scale) {}
  Decimal(const Integer& units, int32_t scale);
  // The caller has bounded the numeral's length and exponent.
  explicit Decimal(const Numeral& numeral);
  static Decimal OfUnits(Int128 units, int32_t scale) {
    if (!FitsWide(units)) return {ToInteger(units), scale};
    Decimal number(0, scale);
    number.units_ = units;
    return number;
  }

  Decimal(const Decimal& other) { *this = other; }
  Decimal& operator=(const Decimal& other) {
    if (this == &other) return *this;
    units_ = other.units_;
    scale_ = other.scale_;
    wide_units_ = other.wide_units_ ? std::make_unique<Integer>(*other.wide_units_) : nullptr;
    return *this;
  }
  Decimal(Decimal&&) = default;
  Decimal& operator=(Decimal&&) = default;
  ~Decimal() = default;

  Decimal& operator+=(const Decimal& other) {
    Int128 sum = 0;
    if (IsAlignedWith(other) && !__builtin_add_overflow(units_, other.units_, &sum) &&
        FitsWide(sum)) [[likely]] {
      units_ = sum;
    } else {
      AddUnaligned(other);
    }
    return *this;
  }

  Decimal operator*(const Decimal& other) const;
  Decimal operator-() const { return *this * Decimal(-1); }

  std::strong_ordering operator<=>(const Decimal& other) const {
    return IsAlignedWith(other) ? units_ <=> other.units_ : CompareUnaligned(other);
  }
  bool operator==(const Decimal& other) const { return std::is_eq(*this <=> other); }

  // The same value with no trailing zero after the point.
  Decimal Trimmed() const;
  std::optional<ShortDecimal> AsShort() const {
    if (wide_units_ || !FitsShort(units_)) return std::nullopt;
    return ShortDecimal{static_cast<int64_t>(units_), scale_};
  }
  // The units at a scale no smaller than this one's, if they fit.
  std::optional<int64_t> ShortUnitsAt(int32_t scale) const;
  std::optional<Int128> WideUnitsAt(int32_t scale) const;
  // Its units, as a whole number.
  Decimal Units() const;
  Integer ToUnits() const { return UnitsAt(scale_); }
  // A few times quicker than by ToRational, and within a few units in the last place.
  double ToDouble() const;
  Rational ToRational() const;
  // Every place, with no exponent: "-0.050".
  std::string ToString() const;

  int32_t scale() const { return scale_; }
  size_t heap_bytes() const {
    constexpr size_t kAllocatorOverhead = 64;
    return wide_units_ ? kAllocatorOverhead + mpz_size(wide_units_->get_mpz_t()) * 8 : 0;
  }

 private:
  static Integer ToInteger(Int128 units);
  bool IsAlignedWith(const Decimal& other) const {
    return scale_ == other.scale_ && !wide_units_ && !other.wide_units_;
  }
  void AddUnaligned(const Decimal& other);
  std::strong_ordering CompareUnaligned(const Decimal& other) const;
  // The units at a scale no smaller than this one's.
  Integer UnitsAt(int32_t scale) const;

  Int128 units_ = 0;                     // Within ±kMaxWideUnits.
  int32_t scale_ = 0;                    // Never negative.
  std::unique_ptr<Integer> wide_units_;  // Replaces units_ when set.
};

struct Bounds;

// An unreduced quotient, since comparing two needs no gcd. Or else a number of which only bounds
// are known: then whatever they do not decide is thrown as a refusal, as bounds.h says.
struct Fraction {
  static Fraction Of(const Rational& number) {
    return {{number.get_num(), 0}, {number.get_den(), 0}};
  }

  // Over the least common multiple of the divisors, so no order of adding makes a longer sum.
  Fraction& operator+=(const Fraction& other);
  Fraction operator-() const;
  Fraction operator*(const Fraction& other) const;
  // `other` is not zero.
  Fraction operator/(const Fraction& other) const;
  std::strong_ordering operator<=>(const Fraction& other) const {
    return is_exact() && other.is_exact() && divisor == other.divisor ? dividend <=> other.dividend
                                                                      : CompareUnlike(other);
  }
  std::strong_ordering CompareUnlike(const Fraction& other) const;
  bool operator==(const Fraction& other) const { return std::is_eq(*this <=> other); }
  Rational ToRational() const;
  // In lowest terms: "n" or "n/d".
  std::string ToString() const { return ToRational().get_str(); }
  bool is_exact() const { return bounds == nullptr; }
  bool is_decimal() const { return is_exact() && divisor == Decimal(1); }
  size_t heap_bytes() const;

  Decimal dividend;
  Decimal divisor{1};                    // A positive whole number, with no places.
  std::shared_ptr<const Bounds> bounds;  // If set, `dividend` is the lower one.
};

// An exact quotient can grow without bound. This refuses one of over about kMaxDigits.
inline constexpr size_t kMaxDigits = 100'000;
absl::Status CheckSize(const Fraction& number);

// What an aggregate comes to: a number, or SQL null.
using Value = std::optional<Fraction>;

}  // namespace tablecheck
