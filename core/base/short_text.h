// Most names, keys and numbers are a few bytes long. Handling them as one machine word avoids a
// library call, and a loop whose length the processor cannot guess.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace tablecheck {

static_assert(std::endian::native == std::endian::little);

inline constexpr size_t kWordBytes = 8;
inline constexpr uint64_t kEachByte = 0x0101010101010101;

// The bytes of a text of at most kWordBytes, first byte lowest, padded with zeros.
[[gnu::always_inline]] inline uint64_t LoadWord(std::string_view text) {
  const size_t size = text.size();
  if (size >= 4) {
    uint32_t first = 0;
    uint32_t last = 0;
    std::memcpy(&first, text.data(), 4);
    std::memcpy(&last, text.data() + size - 4, 4);
    return first | uint64_t{last} << (8 * (size - 4));
  }
  const auto at = [&](size_t i) { return uint64_t{static_cast<uint8_t>(text[i])} << (8 * i); };
  return size == 0 ? 0 : at(0) | at(size / 2) | at(size - 1);
}

inline bool SameText(std::string_view one, std::string_view other) {
  if (one.size() != other.size()) return false;
  return one.size() <= kWordBytes ? LoadWord(one) == LoadWord(other) : one == other;
}

}  // namespace tablecheck
