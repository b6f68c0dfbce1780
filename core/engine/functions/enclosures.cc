#include "core/engine/functions/enclosures.h"

#include <algorithm>

#include "core/engine/functions/arithmetic.h"
#include "core/engine/functions/comparisons.h"
#include "core/engine/functions/rows.h"
#include "core/engine/numbers.h"
#include "core/values/bounds.h"

namespace tablecheck {
namespace {

// `divisor` is positive.
Int128 FloorOfQuotient(Int128 dividend, Int128 divisor) {
  return dividend >= 0 ? dividend / divisor : -1 - (-1 - dividend) / divisor;
}

// The units of dividends or divisors, if they have any.
std::optional<Buffer<Int128>> WideUnitsOf(const Vector& numbers) {
  if (numbers.As<Fraction>() != nullptr) return std::nullopt;
  return (numbers.As<Int128>() != nullptr ? numbers : Widened(numbers)).Get<Int128>();
}

// Long division, for dividend * 10^shift / divisor. None if that takes more than 128 bits.
std::optional<Int128> ShiftedQuotient(Int128 dividend, Int128 divisor, int shift) {
  if (divisor < 0) return ShiftedQuotient(-dividend, -divisor, shift);
  if (divisor == 0) return std::nullopt;
  if (ScaleUp(dividend, shift)) return FloorOfQuotient(dividend, divisor);
  Int128 quotient = FloorOfQuotient(dividend, divisor);
  Int128 rest = dividend % divisor + (dividend % divisor < 0 ? divisor : 0);
  constexpr int kMaxStep = 12;
  for (; shift > 0; shift -= kMaxStep) {
    const int step = std::min(shift, kMaxStep);
    if (!ScaleUp(quotient, step) || !ScaleUp(rest, step)) return std::nullopt;
    quotient += rest / divisor;
    rest %= divisor;
  }
  return quotient;
}

std::optional<Vector> DivideUnitsDown(Arguments numbers, int places) {
  const int shift = places + numbers[1].scale - numbers[0].scale;
  const auto dividends = WideUnitsOf(numbers[0]);
  const auto divisors = WideUnitsOf(numbers[1]);
  if (!dividends || !divisors || shift < 0) return std::nullopt;
  const Flags valid = AllValid(numbers);
  Buffer<Int128> units(dividends->size(), 0);
  for (size_t row = 0; row < units.size(); ++row) {
    if (!valid.empty() && valid[row] == 0) continue;
    const std::optional<Int128> quotient =
        ShiftedQuotient((*dividends)[row], (*divisors)[row], shift);
    if (!quotient) return std::nullopt;
    units[row] = *quotient;
  }
  return Narrowed({Type::kNumber, std::move(units), valid, places});
}

// It drops the digits that a machine word cannot hold.
Fraction EncloseInWords(Int128 low, Int128 high, int64_t count, int32_t scale) {
  const Int128 size = std::max(-low, high) / count;
  const int32_t excess = std::min(
      scale,
      static_cast<int32_t>(std::ranges::upper_bound(kPowersOfTen, size) - kPowersOfTen.begin()) -
          kFirstDigits);
  const Int128 divisor = count * kPowersOfTen[std::max(excess, 0)];
  scale -= std::max(excess, 0);
  return Between(Decimal::OfUnits(FloorOfQuotient(low, divisor), scale),
                 Decimal::OfUnits(-FloorOfQuotient(-high, divisor), scale));
}

}  // namespace

absl::StatusOr<Vector> DecimalsBelow(Arguments numbers, int places) {
  return MapToDecimals(numbers, Type::kNumber,
                       [=](Row row) { return DecimalBelow(LowOf(row.number(0)), places); });
}

absl::StatusOr<Vector> DecimalsAbove(Arguments numbers, int places) {
  return MapToDecimals(numbers, Type::kNumber,
                       [=](Row row) { return -DecimalBelow(-HighOf(row.number(0)), places); });
}

absl::StatusOr<Vector> DivideDown(Arguments dividends_and_divisors, int places) {
  if (auto quotients = DivideUnitsDown(dividends_and_divisors, places)) {
    return *std::move(quotients);
  }
  TC_ASSIGN_OR_RETURN(const Vector quotients, Divide(dividends_and_divisors));
  if (HasBounds(quotients)) ThrowUndecided();
  return DecimalsBelow({&quotients, 1}, places);
}

absl::StatusOr<Vector> CountCutQuotients(Arguments numbers, int places) {
  const int shift = places + numbers[1].scale - numbers[0].scale;
  const auto dividends = WideUnitsOf(numbers[0]);
  const auto divisors = WideUnitsOf(numbers[1]);
  const auto quotients = WideUnitsOf(numbers[2]);
  Buffer<int64_t> counts(numbers[0].size());
  if (dividends && divisors && quotients && numbers[2].scale == places && shift >= 0 &&
      shift <= kMaxWideDigits) {
    // The remainder is less than the divisor, so products that wrap around still show it.
    using Wrapping = unsigned __int128;
    for (size_t row = 0; row < counts.size(); ++row) {
      const bool is_cut = static_cast<Wrapping>((*dividends)[row]) * kPowersOfTen[shift] !=
                          static_cast<Wrapping>((*quotients)[row]) * (*divisors)[row];
      counts[row] = is_cut && !numbers[2].is_null(row) ? 1 : 0;
    }
  } else {
    TC_ASSIGN_OR_RETURN(const Vector products, Multiply(numbers.subspan(1)));
    std::ranges::copy(
        Compare(products, {.if_less = true, .if_greater = true}, numbers[0]).Get<uint8_t>(),
        counts.data());
  }
  return Vector{Type::kNumber, std::move(counts), numbers[2].valid};
}

absl::StatusOr<Vector> Enclose(Arguments numbers, int digits) {
  const int32_t scale = std::max(numbers[0].scale, numbers[1].scale);
  const auto lows =
      digits == kFirstDigits ? WideUnitsOf(Rescaled(numbers[0], scale)) : std::nullopt;
  const auto highs = lows ? WideUnitsOf(Rescaled(numbers[1], scale)) : std::nullopt;
  return MapToFractions(numbers, [&](Row row) {
    const int64_t count = row.has(2) ? row.whole(2) : 1;
    if (lows && highs && (*lows)[row.index] != (*highs)[row.index]) {
      return EncloseInWords((*lows)[row.index], (*highs)[row.index], count, scale);
    }
    return Between(row.number(0).dividend.Trimmed(), row.number(1).dividend.Trimmed()) /
           Fraction{Decimal(count)};
  });
}

}  // namespace tablecheck
