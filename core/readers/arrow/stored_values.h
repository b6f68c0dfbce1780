// Vectors from values as Parquet and Arrow both store them. Wherever a function takes `valid`, it
// is a Vector's, and `value_at` or `bytes_at` is asked only for the rows that are not null.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/engine/vector.h"
#include "core/values/moments.h"

namespace tablecheck {

static_assert(std::endian::native == std::endian::little);

// A decimal's scale and width are held to what a number in text may have: 1,000 digits.
inline constexpr int32_t kMaxStoredScale = 1000;
inline constexpr size_t kMaxDecimalBytes = 416;

// Past this, a dictionary's entries would take more memory than codes save time.
inline constexpr int64_t kMaxDictionaryEntries = 1 << 20;

// What a column's values stand for.
struct Meaning {
  // How intervals are stored. Then `type` is what they are stored as.
  enum class Span : uint8_t {
    kNone,
    kSeconds,
    kMonthsDaysMilliseconds,  // Three unsigned words of 32 bits.
    kMonthsDaysNanoseconds,   // Two of 32 bits, and one of 64.
  };

  static Meaning OfIntegers(bool are_big) {
    return {.type = Type::kNumber,
            .kind = are_big ? NumberKind::kBigInteger : NumberKind::kInteger};
  }
  Type type = Type::kUntyped;
  int32_t scale = 0;  // Of a number or a moment. It may be negative.
  bool is_uuid = false;
  bool has_old_calendar = false;  // Its writer counted early days by the Julian calendar.
  NumberKind kind = NumberKind::kDecimal;
  Span span = Span::kNone;
};

using BytesAt = absl::FunctionRef<std::string_view(size_t row)>;

// A null row gets zero, or a null cell.
template <typename T, typename ValueAt>
Buffer<T> ValuesOf(size_t size, const Flags& valid, ValueAt value_at) {
  Buffer<T> values(size);
  T* const out = values.data();
  if (valid.empty()) {
#pragma GCC unroll 4
    for (size_t row = 0; row < size; ++row) out[row] = value_at(row);
  } else {
    const uint8_t* const is_valid = valid.data();
    for (size_t row = 0; row < size; ++row) out[row] = is_valid[row] != 0 ? T(value_at(row)) : T();
  }
  return values;
}

// In 64 bits if they all fit. The units are within kMaxWideUnits.
Vector OfWideUnits(Meaning meaning, const Buffer<Int128>& units, const Flags& valid);

absl::StatusOr<Vector> OfSpans(Meaning::Span span, const Vector& stored);

// The shortest decimal that reads back as the same 16-bit float.
double WidenHalf(uint16_t bits);

// `bytes_at` gives 16 bytes. The cells borrow from `text`, which is overwritten.
Vector OfUuids(size_t size, const Flags& valid, BytesAt bytes_at, std::string& text);

// Reads a two's complement integer of one or more bytes. False if it does not fit.
template <std::endian kOrder, typename Word>
inline bool ReadUnits(std::string_view bytes, Word& units) {
  constexpr bool kIsBig = kOrder == std::endian::big;
  const size_t low_size = std::min(bytes.size(), sizeof(Word));
  const size_t high_size = bytes.size() - low_size;
  const char* const low = bytes.data() + (kIsBig ? high_size : 0);
  const char* const high = bytes.data() + (kIsBig ? 0 : low_size);
  if (!kIsBig && low_size == sizeof(Word)) {
    std::memcpy(&units, low, sizeof(Word));
  } else if (kIsBig && low_size >= 4 && low_size <= 8) {
    // The usual widths take two loads, which agree where they overlap.
    const auto load = [](const char* start) {
      uint32_t word = 0;
      std::memcpy(&word, start, sizeof(word));
      return __builtin_bswap32(word);
    };
    units = Word{static_cast<int32_t>(load(low))} << 8 * (low_size - 4) | load(low + low_size - 4);
  } else {
    const auto byte = [&](size_t i) {
      return static_cast<uint8_t>(low[kIsBig ? i : low_size - 1 - i]);
    };
    units = byte(0) < 128 ? byte(0) : byte(0) - 256;
    for (size_t i = 1; i < low_size; ++i) units = units << 8 | byte(i);
  }
  const char sign = units < 0 ? '\xff' : '\0';
  return std::string_view(high, high_size).find_first_not_of(sign) == std::string_view::npos;
}

// What OfDecimals does when 64 bits are too few.
Vector OfWideDecimals(std::endian order, int32_t scale, size_t size, const Flags& valid,
                      BytesAt bytes_at);

// `bytes_at` gives a row's units in two's complement, in 1 to kMaxDecimalBytes.
template <std::endian kOrder, typename UnitsAt>
Vector OfDecimals(int32_t scale, size_t size, const Flags& valid, UnitsAt bytes_at) {
  bool all_fit = scale >= 0;
  Buffer<int64_t> units = ValuesOf<int64_t>(size, valid, [&](size_t row) {
    int64_t word = 0;
    all_fit &= ReadUnits<kOrder>(bytes_at(row), word);
    return word;
  });
  if (!all_fit) return OfWideDecimals(kOrder, scale, size, valid, bytes_at);
  return {Type::kNumber, std::move(units), valid, scale};
}

}  // namespace tablecheck
