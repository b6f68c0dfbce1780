#include "core/engine/functions/arithmetic.h"

#include <algorithm>
#include <optional>

#include <cmath>
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/engine/functions/rows.h"
#include "core/values/bounds.h"
#include "core/values/elementary.h"
#include "core/values/rounding.h"
#include "core/values/spellings.h"

namespace tablecheck {
namespace {

// `overflows(a, b, &result)` is like the compiler's checked operations.
template <typename Units, typename Overflows>
std::optional<Vector> TryUnits(const Vector& one, const Vector& other, int32_t scale,
                               Overflows overflows) {
  const Units* const left = one.Get<Units>().data();
  const Units* const right = other.Get<Units>().data();
  Buffer<Units> results(one.size());
  Units* const out = results.data();
  bool has_failed = false;
  for (size_t row = 0, size = results.size(); row < size; ++row) {
    has_failed |= overflows(left[row], right[row], &out[row]);
  }
  if (has_failed) return std::nullopt;
  const Flags valid = BothValid(one.valid, other.valid);
  for (size_t row = 0; row < valid.size(); ++row) out[row] *= valid[row];
  const Vector result{Type::kNumber, std::move(results), valid, scale};
  return std::is_same_v<Units, Int128> ? Narrowed(result) : result;
}

// None if it takes fractions.
template <typename Overflows>
std::optional<Vector> TryUnits(Vector one, Vector other, int32_t scale, Overflows overflows) {
  if (one.As<Fraction>() != nullptr || other.As<Fraction>() != nullptr ||
      scale > 2 * kMaxWideDigits) {
    return std::nullopt;
  }
  if (one.As<int64_t>() != nullptr && other.As<int64_t>() != nullptr) {
    if (auto result = TryUnits<int64_t>(one, other, scale, overflows)) return result;
  }
  if (one.As<int64_t>() != nullptr) one = Widened(one);
  if (other.As<int64_t>() != nullptr) other = Widened(other);
  return TryUnits<Int128>(one, other, scale, overflows);
}

template <typename Overflows>
std::optional<Vector> TryAligned(Arguments numbers, Overflows overflows) {
  const int32_t scale = std::max(numbers[0].scale, numbers[1].scale);
  return TryUnits(Rescaled(numbers[0], scale), Rescaled(numbers[1], scale), scale, overflows);
}

// `steps_away` says whether to step away from zero, given whether the number is negative and
// whether what is cut off, which is not nothing, is a half or more.

// The usual case, of short decimals that all get the same few places.
std::optional<Vector> RoundAllAlike(Arguments numbers, auto steps_away) {
  const Buffer<int64_t>* const units = numbers[0].As<int64_t>();
  if (units == nullptr || units->empty()) return std::nullopt;
  int64_t places = 0;
  if (numbers.size() > 1) {
    const auto [least, most] = std::ranges::minmax(numbers[1].Get<int64_t>());
    if (least != most || std::ranges::count(numbers[1].valid, 0) > 0) return std::nullopt;
    places = least;
  }
  if (places < 0 || places > kMaxExponent || numbers[0].scale - places > 18) return std::nullopt;
  if (numbers[0].scale <= places) return numbers[0];
  const auto divisor = static_cast<int64_t>(kPowersOfTen[numbers[0].scale - places]);
  Buffer<int64_t> rounded(units->size());
  std::ranges::transform(*units, rounded.data(), [=](int64_t each) {
    const int64_t rest = std::abs(each % divisor);
    const int step = rest != 0 && steps_away(each < 0, rest >= divisor - rest) ? 1 : 0;
    return each / divisor + (each < 0 ? -step : step);
  });
  return Vector{Type::kNumber, std::move(rounded), numbers[0].valid, static_cast<int32_t>(places)};
}

Decimal RoundOne(const Fraction& number, int32_t places, auto steps_away) {
  if (number.is_decimal() && number.dividend.scale() <= places) return number.dividend;
  const auto quotient = [=]<typename T>(const T& dividend, const T& divisor) -> T {
    const T rest = dividend < 0 ? T(-(dividend % divisor)) : T(dividend % divisor);
    const int step = rest != 0 && steps_away(dividend < 0, rest >= divisor - rest) ? 1 : 0;
    return dividend / divisor + (dividend < 0 ? -step : step);
  };
  const int32_t scale = std::max(number.dividend.scale(), places);
  const std::optional<Int128> dividend = number.dividend.WideUnitsAt(scale);
  const std::optional<Int128> divisor = number.divisor.WideUnitsAt(scale - places);
  if (dividend && divisor && places >= 0) {
    return Decimal::OfUnits(quotient(*dividend, *divisor), places);
  }
  const Rational scaled = number.ToRational() * PowerOfTen(places);
  const Integer units = quotient(scaled.get_num(), scaled.get_den());
  return places >= 0 ? Decimal(units, places) : Decimal(Integer(units * PowerOfTen(-places)), 0);
}

absl::StatusOr<Vector> RoundWith(Arguments numbers, auto steps_away) {
  if (std::optional<Vector> rounded = RoundAllAlike(numbers, steps_away)) {
    return *std::move(rounded);
  }
  return MapToDecimals(numbers, Type::kNumber, [=](Row row) -> absl::StatusOr<Decimal> {
    const int64_t wanted = row.has(1) ? row.whole(1) : 0;
    if (std::abs(wanted) > kMaxExponent) {
      return Refusal(kLimitExceeded, "", absl::StrCat("places may be at most ±", kMaxExponent));
    }
    const auto places = static_cast<int32_t>(wanted);
    const Fraction number = row.number(0);
    if (number.is_exact()) return RoundOne(number, places, steps_away);
    Decimal rounded = RoundOne(LowOf(number), places, steps_away);
    if (rounded != RoundOne(HighOf(number), places, steps_away)) ThrowUndecided();
    return rounded;
  });
}

}  // namespace

absl::StatusOr<Vector> Add(Arguments numbers) {
  const auto overflows = [](auto a, auto b, auto* sum) {
    return __builtin_add_overflow(a, b, sum);
  };
  if (std::optional<Vector> sums = TryAligned(numbers, overflows)) return *std::move(sums);
  return MapToFractions(numbers, [](Row row) { return Fraction(row.number(0) += row.number(1)); });
}

absl::StatusOr<Vector> Subtract(Arguments numbers) {
  const auto overflows = [](auto a, auto b, auto* rest) {
    return __builtin_sub_overflow(a, b, rest);
  };
  if (std::optional<Vector> rests = TryAligned(numbers, overflows)) return *std::move(rests);
  return MapToFractions(numbers, [](Row row) { return Fraction(row.number(0) += -row.number(1)); });
}

absl::StatusOr<Vector> Multiply(Arguments numbers) {
  const auto overflows = [](auto a, auto b, auto* all) {
    return __builtin_mul_overflow(a, b, all);
  };
  if (std::optional<Vector> products =
          TryUnits(numbers[0], numbers[1], numbers[0].scale + numbers[1].scale, overflows)) {
    return *std::move(products);
  }
  return MapToFractions(numbers, [](Row row) { return row.number(0) * row.number(1); });
}

absl::StatusOr<Vector> Divide(Arguments numbers) {
  return MapToFractions(numbers, [](Row row) -> absl::StatusOr<Fraction> {
    const Fraction divisor = row.number(1);
    if (divisor == Fraction()) return DivisionByZero();
    return row.number(0) / divisor;
  });
}

absl::StatusOr<Vector> DivideRoughly(Arguments numbers) {
  const auto doubles = [](const Vector& exact) {
    Buffer<double> rough(exact.size());
    const Buffer<int64_t>* const units = exact.As<int64_t>();
    const double unit = std::pow(10.0, -exact.scale);
    for (size_t row = 0; row < rough.size(); ++row) {
      rough[row] = units != nullptr ? static_cast<double>((*units)[row]) * unit
                                    : LowOf(NumberAt(exact, row)).ToRational().get_d();
    }
    return rough;
  };
  const Buffer<double> dividends = doubles(numbers[0]);
  const Buffer<double> divisors = doubles(numbers[1]);
  Buffer<int64_t> units(dividends.size());
  Flags valid(units.size());
  for (size_t row = 0; row < units.size(); ++row) {
    const double quotient = dividends[row] / divisors[row] * 1e10;
    valid[row] = !numbers[0].is_null(row) && std::abs(quotient) < 9e18 ? 1 : 0;
    units[row] = valid[row] != 0 ? std::llrint(quotient) : 0;
  }
  return Vector{Type::kNumber, std::move(units), std::move(valid), 10};
}

absl::StatusOr<Vector> Remainder(Arguments numbers) {
  const auto fails = [](auto a, auto b, auto* rest) {
    *rest = b > 0 ? a % b : 0;
    return b <= 0;
  };
  if (std::optional<Vector> rests = TryAligned(numbers, fails)) return *std::move(rests);
  TC_ASSIGN_OR_RETURN(const Vector quotients, Divide(numbers));
  TC_ASSIGN_OR_RETURN(const Vector wholes, RoundDown({&quotients, 1}));
  TC_ASSIGN_OR_RETURN(const Vector taken, Multiply({{wholes, numbers[1]}}));
  return Subtract({{numbers[0], taken}});
}

absl::StatusOr<Vector> Sign(Arguments numbers) {
  return MapToDecimals(numbers, Type::kNumber, [](Row row) {
    const std::strong_ordering order = row.number(0) <=> Fraction();
    return Decimal((std::is_gt(order) ? 1 : 0) - (std::is_lt(order) ? 1 : 0));
  });
}

absl::StatusOr<Vector> RoundHalfUp(Arguments numbers) {
  return RoundWith(numbers, [](bool /*is_negative*/, bool is_half) { return is_half; });
}

absl::StatusOr<Vector> RoundDown(Arguments numbers) {
  return RoundWith(numbers, [](bool /*is_negative*/, bool /*is_half*/) { return false; });
}

absl::StatusOr<Vector> Floor(Arguments numbers) {
  return RoundWith(numbers, [](bool is_negative, bool /*is_half*/) { return is_negative; });
}

absl::StatusOr<Vector> Ceiling(Arguments numbers) {
  return RoundWith(numbers, [](bool is_negative, bool /*is_half*/) { return !is_negative; });
}

absl::StatusOr<Vector> ToWhole(Arguments numbers) {
  return MapToDecimals(numbers, Type::kNumber, [](Row row) -> absl::StatusOr<Decimal> {
    constexpr int64_t kLimit = int64_t{1} << 62;
    const std::optional<Decimal> number = AsDecimal(row.number(0));
    const bool is_whole = number && number->scale() == 0;
    if (is_whole && *number < Decimal(kLimit) && *number > Decimal(-kLimit)) return *number;
    return Refusal(kWrongType, "",
                   Quote(ToDecimalText(row.number(0).ToRational())) +
                       (is_whole ? " is too large here" : " is not a whole number"));
  });
}

}  // namespace tablecheck
