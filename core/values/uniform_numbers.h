// The usual column of numbers has short ones, all with the same places. They take no branch.
#pragma once

#include <cstdint>
#include <span>

#include "core/values/cell.h"
#include "core/values/numeral.h"

namespace tablecheck {

// Whether each cell is null, or is text that ScanShortDecimal reads with `scale` places from at
// most a word's bytes, and no negative zero. If so, `take` has had each one's units, or 0.
template <typename Take>
[[gnu::always_inline]] inline bool ScanUniformNumbers(std::span<const Cell> cells, size_t scale,
                                                      Take take) {
  if (scale > kWordBytes - 2) return false;
  const size_t least_size = scale > 0 ? scale + 2 : 1;
  const uint64_t point = scale > 0 ? uint64_t{1} << 8 * (kWordBytes - 1 - scale) : 0;
  const uint64_t before_point = scale > 0 ? point - 1 : 0;
  for (const Cell& cell : cells) {
    std::string_view text = cell.text();
    if (cell.kind() != Cell::Kind::kText || text.size() - least_size > kWordBytes - least_size) {
      if (!cell.is_null()) return false;
      take(0);
      continue;
    }
    uint64_t word = LoadWord(text) ^ '0' * kEachByte;
    size_t size = text.size();
    const bool is_negative = (word & 0xFF) == ('-' ^ '0');
    if (is_negative) {
      word >>= 8;
      if (--size < least_size) return false;
    }
    const uint64_t digits = word << 8 * (kWordBytes - size) ^ point * ('.' ^ '0');
    const uint64_t others = ((digits + (0x80 - 10) * kEachByte) | digits) & 0x80 * kEachByte;
    const bool has_leading_zero = ((word & 0xFF) == 0) & (size > least_size);
    if (((others | (digits & point * 0xFF)) != 0) | has_leading_zero |
        (is_negative & (digits == 0))) {
      return false;
    }
    const int64_t units = JoinDigits(digits + (digits & before_point) * 0xFF);
    take(is_negative ? -units : units);
  }
  return true;
}

}  // namespace tablecheck
