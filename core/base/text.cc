#include "core/base/text.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "utf8_validity.h"

namespace tablecheck {
namespace {

constexpr size_t kMaxQuotedChars = 60;

bool IsContinuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

// The bytes of the first character of `text`, or 0 if it does not start with UTF-8.
size_t CharacterSize(std::string_view text) {
  for (size_t size = 1; size <= std::min<size_t>(4, text.size()); ++size) {
    if (utf8_range::IsStructurallyValid(text.substr(0, size))) return size;
  }
  return 0;
}

unsigned CodePoint(std::string_view character) {
  unsigned code = static_cast<unsigned char>(character[0]);
  if (character.size() > 1) code &= 0x7FU >> character.size();
  for (const char byte : character.substr(1)) code = (code << 6) | (byte & 0x3F);
  return code;
}

bool ControlsTheDisplay(unsigned code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string Shorten(std::string_view text, size_t max_chars) {
  size_t size = 0;
  for (size_t chars = 0; chars < max_chars && size < text.size(); ++chars) {
    size += std::max<size_t>(1, CharacterSize(text.substr(size)));
  }
  return absl::StrCat(text.substr(0, size), size < text.size() ? "..." : "");
}

std::string Printable(std::string_view text) {
  std::string printable;
  while (!text.empty()) {
    const size_t size = CharacterSize(text);
    if (size == 0) {
      absl::StrAppendFormat(&printable, "\\x%02x", static_cast<unsigned char>(text[0]));
    } else if (const unsigned code = CodePoint(text.substr(0, size)); ControlsTheDisplay(code)) {
      absl::StrAppendFormat(&printable, "\\u%04x", code);
    } else {
      printable += text.substr(0, size);
    }
    text.remove_prefix(std::max<size_t>(1, size));
  }
  return printable;
}

std::string Quote(std::string_view text) {
  return absl::StrCat("\"", Printable(Shorten(text, kMaxQuotedChars)), "\"");
}

size_t CountCodePoints(std::string_view utf8) {
  return utf8.size() - std::ranges::count_if(utf8, IsContinuation);
}

std::string WithCommas(std::string digits) {
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return digits;
}

std::string Counted(int64_t count, std::string_view one, std::string_view many) {
  return absl::StrCat(WithCommas(absl::StrCat(count)), " ", count == 1 ? one : many);
}

}  // namespace tablecheck
