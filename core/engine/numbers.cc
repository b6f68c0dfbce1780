#include "core/engine/numbers.h"

#include <algorithm>

namespace tablecheck {
namespace {

constexpr int32_t kMaxShortDigits = 18;

// Multiplies each of `units` by 10^places(row). False, with `out` spoilt, if one does not fit.
template <typename Places>
bool ScaleShort(const Buffer<int64_t>& units, Places places, int64_t* out) {
  bool overflows = false;
  const int64_t* const in = units.data();
  for (size_t row = 0, size = units.size(); row < size; ++row) {
    const int32_t count = places(row);
    const auto factor = static_cast<int64_t>(kPowersOfTen[std::min(count, kMaxShortDigits)]);
    overflows |= count > kMaxShortDigits && in[row] != 0;
    overflows |= __builtin_mul_overflow(in[row], factor, &out[row]);
  }
  return !overflows;
}

template <typename Units, typename Places>
std::optional<Buffer<Int128>> ScaleWide(const Buffer<Units>& units, Places places) {
  Buffer<Int128> wide(units.size());
  for (size_t row = 0; row < units.size(); ++row) {
    Int128 scaled = units[row];
    const int32_t count = places(row);
    if (sizeof(Units) == sizeof(int64_t) && count <= kMaxShortDigits) {
      scaled *= static_cast<int64_t>(kPowersOfTen[count]);
    } else if (!ScaleUp(scaled, count)) {
      return std::nullopt;
    }
    wide[row] = scaled;
  }
  return wide;
}

Vector AsFractions(Vector numbers) {
  Buffer<Fraction> fractions(numbers.size());
  for (size_t row = 0; row < fractions.size(); ++row) fractions[row] = NumberAt(numbers, row);
  numbers.values = std::move(fractions);
  return numbers;
}

}  // namespace

Fraction NumberAt(const Vector& numbers, size_t row) {
  if (const auto* units = numbers.As<int64_t>()) return {Decimal((*units)[row], numbers.scale)};
  if (const auto* units = numbers.As<Int128>()) {
    return {Decimal::OfUnits((*units)[row], numbers.scale)};
  }
  return numbers.Get<Fraction>()[row];
}

bool HasBounds(const Vector& numbers) {
  const auto* const fractions = numbers.As<Fraction>();
  return fractions != nullptr && !std::ranges::all_of(*fractions, &Fraction::is_exact);
}

Vector VectorOf(std::span<const Value> values, Type type) {
  Flags valid(values.size());
  NumberBuilder builder(values.size());
  bool are_decimals = true;
  for (size_t row = 0; const Value& value : values) {
    valid[row] = value ? 1 : 0;
    are_decimals &= !value || value->is_decimal();
    builder.Set(row++, value ? value->dividend : Decimal());
  }
  Vector numbers = std::move(builder).Finish(type, valid);
  if (are_decimals) return numbers;
  Buffer<Fraction> fractions(values.size());
  for (size_t row = 0; const Value& value : values) fractions[row++] = value.value_or(Fraction());
  numbers.values = std::move(fractions);
  return numbers;
}

Vector Rescaled(const Vector& numbers, int32_t scale) {
  if (scale == numbers.scale || numbers.As<Fraction>() != nullptr) return numbers;
  const auto places = [count = scale - numbers.scale](size_t /*row*/) { return count; };
  std::optional<Buffer<Int128>> wide;
  if (const auto* units = numbers.As<int64_t>()) {
    Buffer<int64_t> scaled(units->size());
    if (ScaleShort(*units, places, scaled.data())) {
      return {numbers.type, std::move(scaled), numbers.valid, scale};
    }
    wide = ScaleWide(*units, places);
  } else {
    wide = ScaleWide(numbers.Get<Int128>(), places);
  }
  return wide ? Vector{numbers.type, *std::move(wide), numbers.valid, scale} : AsFractions(numbers);
}

Vector Widened(const Vector& numbers) {
  const auto* units = numbers.As<int64_t>();
  if (units == nullptr) return AsFractions(numbers);
  Buffer<Int128> wide(units->size());
  std::ranges::copy(*units, wide.data());
  return {numbers.type, std::move(wide), numbers.valid, numbers.scale};
}

Vector Narrowed(Vector numbers) {
  const Buffer<Int128>& wide = numbers.Get<Int128>();
  if (!std::ranges::all_of(wide, FitsShort)) {
    return std::ranges::all_of(wide, FitsWide) ? numbers : AsFractions(numbers);
  }
  Buffer<int64_t> units(wide.size());
  std::ranges::transform(wide, units.data(), [](Int128 n) { return static_cast<int64_t>(n); });
  numbers.values = std::move(units);
  return numbers;
}

void Align(Vector& one, Vector& other) {
  const int32_t scale = std::max(one.scale, other.scale);
  one = Rescaled(one, scale);
  other = Rescaled(other, scale);
  while (one.values.index() < other.values.index()) one = Widened(one);
  while (other.values.index() < one.values.index()) other = Widened(other);
}

void NumberBuilder::Set(size_t row, const Decimal& number) {
  const std::optional<ShortDecimal> usual = number.AsShort();
  Set(row, usual.value_or(ShortDecimal{0, number.scale()}));
  if (!usual) long_numbers_.emplace_back(row, number);
}

bool NumberBuilder::TryShort(int32_t scale) {
  if (!long_numbers_.empty()) return false;
  const int32_t* const scales = scales_.data();
  Buffer<int64_t> scaled(units_.size());
  if (!ScaleShort(units_, [=](size_t row) { return scale - scales[row]; }, scaled.data())) {
    return false;
  }
  units_ = std::move(scaled);
  return true;
}

std::optional<Buffer<Int128>> NumberBuilder::TryWide(int32_t scale) const {
  std::optional<Buffer<Int128>> wide =
      ScaleWide(units_, [&](size_t row) { return scale - scales_[row]; });
  if (!wide) return std::nullopt;
  for (const auto& [row, number] : long_numbers_) {
    const std::optional<Int128> units = number.WideUnitsAt(scale);
    if (!units) return std::nullopt;
    (*wide)[row] = *units;
  }
  return wide;
}

Buffer<Fraction> NumberBuilder::AsFractions() const {
  Buffer<Fraction> fractions(units_.size());
  for (size_t row = 0; row < units_.size(); ++row) {
    fractions[row].dividend = scales_[row] >= 0
                                  ? Decimal(units_[row], scales_[row])
                                  : Decimal(Integer(units_[row] * PowerOfTen(-scales_[row])), 0);
  }
  for (const auto& [row, number] : long_numbers_) fractions[row].dividend = number;
  return fractions;
}

Vector NumberBuilder::Finish(Type type, Flags valid) && {
  int32_t scale = 0;
  int32_t least = INT32_MAX;
  for (const int32_t each : scales_) {
    scale = std::max(scale, each);
    least = std::min(least, each);
  }
  if ((least == scale && long_numbers_.empty()) || TryShort(scale)) {
    return {type, std::move(units_), std::move(valid), scale};
  }
  if (auto wide = TryWide(scale)) return {type, *std::move(wide), std::move(valid), scale};
  return {type, AsFractions(), std::move(valid), scale};
}

}  // namespace tablecheck
