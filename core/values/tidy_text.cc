#include "core/values/tidy_text.h"

#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "unicode/bytestream.h"
#include "unicode/normalizer2.h"

namespace tablecheck {

bool MayBeUnnormalized(std::string_view text) {
  uint8_t all = 0;
  for (const uint8_t byte : text) all |= byte;
  if (all < 0x80) return false;
  // The first bytes of the no-break space, of combining marks, and of all past Armenian.
  uint8_t found = 0;
  for (const uint8_t byte : text) {
    found |= static_cast<uint8_t>(byte == 0xC2) | static_cast<uint8_t>((byte & 0xFE) == 0xCC) |
             static_cast<uint8_t>(byte >= 0xD6);
  }
  return found != 0;
}

std::string Normalized(std::string_view text) {
  if (!MayBeUnnormalized(text)) return std::string(text);
  const std::string spaced =
      absl::StrReplaceAll(text, {{"\u00A0", " "}, {"\u202F", " "}, {"\u2007", " "}});
  UErrorCode error = U_ZERO_ERROR;
  const icu::Normalizer2* const composer = icu::Normalizer2::getNFCInstance(error);
  std::string composed;
  icu::StringByteSink<std::string> sink(&composed);
  if (composer != nullptr) composer->normalizeUTF8(0, spaced, sink, nullptr, error);
  return U_SUCCESS(error) != 0 ? composed : spaced;
}

std::string Tidied(std::string_view text) {
  return std::string(absl::StripAsciiWhitespace(Normalized(text)));
}

bool IsTidy(std::string_view text) {
  return absl::StripAsciiWhitespace(text).size() == text.size() &&
         (!MayBeUnnormalized(text) || Normalized(text) == text);
}

}  // namespace tablecheck
