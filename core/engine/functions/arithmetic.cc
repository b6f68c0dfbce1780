#include "core/engine/functions/arithmetic.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/engine/functions/rows.h"
#include "core/values/rounding.h"
#include "core/values/spellings.h"

namespace tablecheck {
namespace {

absl::Status DivisionByZero() { return Refusal(kUndefinedResult, "", "division by zero"); }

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

// Whether to step away from zero, given the sign and what is cut off, which is not nothing.
using StepsAway = bool (*)(bool is_negative, bool is_half_or_more);

absl::StatusOr<Vector> RoundWith(Arguments numbers, StepsAway steps_away) {
  return MapToDecimals(numbers, Type::kNumber, [=](Row row) -> absl::StatusOr<Decimal> {
    const int64_t wanted = row.has(1) ? row.whole(1) : 0;
    if (std::abs(wanted) > kMaxExponent) {
      return Refusal(kLimitExceeded, "", absl::StrCat("places may be at most ±", kMaxExponent));
    }
    const auto places = static_cast<int32_t>(wanted);
    const Fraction number = row.number(0);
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
    if (divisor.dividend == Decimal()) return DivisionByZero();
    return row.number(0) / divisor;
  });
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

absl::StatusOr<Vector> Power(Arguments numbers) {
  return MapToFractions(numbers, [](Row row) -> absl::StatusOr<Fraction> {
    Fraction square = row.number(0);
    if (row.whole(1) < 0 && square.dividend == Decimal()) return DivisionByZero();
    const Fraction one{Decimal(1)};
    Fraction power = one;
    for (int64_t rest = std::abs(row.whole(1)); rest > 0; rest /= 2) {
      if (rest % 2 == 1) power = power * square;
      if (rest > 1) square = square * square;
      TC_RETURN_IF_ERROR(CheckSize(square));
    }
    return row.whole(1) < 0 ? one / power : power;
  });
}

absl::StatusOr<Vector> Sign(Arguments numbers) {
  return MapToDecimals(numbers, Type::kNumber, [](Row row) {
    const std::strong_ordering order = row.number(0).dividend <=> Decimal();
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
