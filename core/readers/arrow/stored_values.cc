#include "core/readers/arrow/stored_values.h"
#include "core/values/intervals.h"

#include <arrow/util/float16.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

namespace tablecheck {
namespace {

using arrow::util::Float16;

constexpr uint16_t kHalfSignBit = 0x8000;

double RoundedToDigits(double value, int digits) {
  std::array<char, 32> text;
  const auto written =
      std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific, digits - 1);
  std::from_chars(text.begin(), written.ptr, value);
  return value;
}

double ShortestOfPositive(Float16 half) {
  const double exact = half.ToDouble();
  if (!half.is_finite() || half.is_zero()) return exact;
  const auto reads_back = [&](double value) { return Float16(value).bits() == half.bits(); };
  for (int digits = 1;; ++digits) {
    const double nearest = RoundedToDigits(exact, digits);
    if (reads_back(nearest)) return nearest;
    // Above a power of two the floats are twice as far apart, so a farther decimal may still do.
    const double step = std::pow(10, std::floor(std::log10(exact)) + 1 - digits);
    const double next = RoundedToDigits(nearest + step, digits);
    if (reads_back(next)) return next;
  }
}

Fraction FractionOf(std::string_view bytes, std::endian order, int32_t scale) {
  const bool is_big = order == std::endian::big;
  Integer units;
  mpz_import(units.get_mpz_t(), bytes.size(), is_big ? 1 : -1, 1, 0, 0, bytes.data());
  if (static_cast<uint8_t>(is_big ? bytes.front() : bytes.back()) >= 128) {
    units -= Integer(1) << (8 * bytes.size());
  }
  if (scale < 0) units *= TenToThe(-scale);
  return {Decimal(units, std::max(scale, 0))};
}

}  // namespace

Vector OfWideUnits(Meaning meaning, const Buffer<Int128>& units, const Flags& valid) {
  if (!std::ranges::all_of(units, FitsShort)) return {meaning.type, units, valid, meaning.scale};
  const auto narrowed = [&](size_t row) { return static_cast<int64_t>(units[row]); };
  return {meaning.type, ValuesOf<int64_t>(units.size(), {}, narrowed), valid, meaning.scale};
}

absl::StatusOr<Vector> OfSpans(Meaning::Span span, const Vector& stored) {
  const Vector flat = stored.Flat();
  const auto interval_at = [&](size_t row) -> std::optional<Interval> {
    if (span == Meaning::Span::kSeconds) {
      const Int128 units =
          flat.As<int64_t>() != nullptr ? flat.Get<int64_t>()[row] : flat.Get<Int128>()[row];
      const Int128 time = units * kPowersOfTen[kNanosecondPlaces - flat.scale];
      return Interval{0, static_cast<int64_t>(time / kNanosecondsPerDay),
                      time % kNanosecondsPerDay};
    }
    struct {
      int32_t months = 0;
      int32_t days = 0;
      int64_t time = 0;
    } parts;
    flat.Get<Cell>()[row].text().copy(reinterpret_cast<char*>(&parts), sizeof(parts));
    if (span == Meaning::Span::kMonthsDaysNanoseconds) {
      return Interval{parts.months, parts.days, parts.time};
    }
    if (parts.months < 0 || parts.days < 0) return std::nullopt;
    return Interval{parts.months, parts.days, Int128{parts.time} * 1'000'000};
  };
  Buffer<Int128> units(flat.size(), 0);
  for (size_t row = 0; row < units.size(); ++row) {
    if (flat.is_null(row)) continue;
    const std::optional<Interval> interval = interval_at(row);
    const auto packed = interval ? interval->Pack() : std::nullopt;
    if (!packed) return AtRow(row, Refusal(kUndefinedResult, "", "an interval is out of range"));
    units[row] = *packed;
  }
  return OfWideUnits({Type::kInterval}, units, flat.valid);
}

double WidenHalf(uint16_t bits) {
  static const Buffer<double>& positives =
      *new Buffer(ValuesOf<double>(kHalfSignBit, {}, [](size_t positive) {
        return ShortestOfPositive(Float16::FromBits(static_cast<uint16_t>(positive)));
      }));
  return bits < kHalfSignBit ? positives[bits] : -positives[bits - kHalfSignBit];
}

Vector OfUuids(size_t size, const Flags& valid, BytesAt bytes_at, std::string& text) {
  constexpr size_t kChars = 36;
  constexpr std::string_view kDigits = "0123456789abcdef";
  constexpr std::array kPlaces = {0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34};
  text.assign(size * kChars, '-');
  const auto spelt = [&](size_t row) {
    char* const out = &text[row * kChars];
    const std::string_view bytes = bytes_at(row);
    for (size_t i = 0; i < kPlaces.size(); ++i) {
      out[kPlaces[i]] = kDigits[static_cast<uint8_t>(bytes[i]) / 16];
      out[kPlaces[i] + 1] = kDigits[static_cast<uint8_t>(bytes[i]) % 16];
    }
    return Cell::Text({out, kChars});
  };
  return {Type::kText, ValuesOf<Cell>(size, valid, spelt), valid};
}

Vector OfWideDecimals(std::endian order, int32_t scale, size_t size, const Flags& valid,
                      BytesAt bytes_at) {
  const int32_t places = std::max(scale, 0);
  const auto read = order == std::endian::big ? ReadUnits<std::endian::big, Int128>
                                              : ReadUnits<std::endian::little, Int128>;
  bool all_fit = true;
  const Buffer<Int128> units = ValuesOf<Int128>(size, valid, [&](size_t row) {
    Int128 word = 0;
    all_fit &= read(bytes_at(row), word) && FitsWide(word) && ScaleUp(word, places - scale);
    return word;
  });
  if (all_fit) return OfWideUnits({Type::kNumber, places}, units, valid);
  const auto fraction = [&](size_t row) { return FractionOf(bytes_at(row), order, scale); };
  return {Type::kNumber, ValuesOf<Fraction>(size, valid, fraction), valid, places};
}

}  // namespace tablecheck
