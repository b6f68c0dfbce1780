// A quick test for the few untyped cells that need a closer look.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tablecheck {

// For each first byte, the most bytes that a cell which stands for null can have.
inline constexpr std::array<uint32_t, 256> kMaxOddSizes = [] {
  std::array<uint32_t, 256> sizes{};
  for (const char first : std::string_view("Nn#\\.")) sizes[first] = 4;
  sizes['-'] = sizes[':'] = 1;
  for (size_t space = 0; space <= ' '; ++space) sizes[space] = UINT32_MAX;
  return sizes;
}();

// Whether it may stand for null, or has outer spaces. It must not be empty.
[[gnu::always_inline]] inline bool MayBeOdd(std::string_view cell) {
  if (static_cast<uint8_t>(cell.back()) <= ' ') return true;
  if (cell.size() > kMaxOddSizes[static_cast<uint8_t>(cell.front())]) [[likely]] {
    return false;
  }
  // NY and "no" are common, and no mark is one letter or ends in one of theirs.
  const char last = static_cast<char>(cell.back() | ' ');
  return (cell.front() | ' ') != 'n' ||
         (cell.size() > 1 &&
          (last == 'a' || last == 'l' || last == 'e' || last == 'n' || last == 't'));
}

}  // namespace tablecheck
