// Steps through UTF-8 text.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace tablecheck {

inline constexpr size_t kNowhere = std::string_view::npos;

inline bool IsContinuation(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) == 0x80; }

// Moves past the first `count` characters, or as many as there are, and gives them.
inline std::string_view TakeCharacters(std::string_view& text, int64_t count) {
  size_t size = 0;
  for (; count > 0 && size < text.size(); --count) {
    for (++size; size < text.size() && IsContinuation(text[size]);) ++size;
  }
  const std::string_view start = text.substr(0, size);
  text.remove_prefix(size);
  return start;
}

// Unlike string_view's find, it takes linear time whatever the texts are.
inline size_t FindText(std::string_view text, std::string_view part) {
  if (part.empty()) return 0;
  if (text.size() < part.size()) return kNowhere;
  constexpr size_t kShortPart = 16;
  if (part.size() <= kShortPart) return text.find(part);
  const void* const found = memmem(text.data(), text.size(), part.data(), part.size());
  return found == nullptr ? kNowhere : static_cast<const char*>(found) - text.data();
}

}  // namespace tablecheck
