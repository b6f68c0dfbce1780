#include "core/engine/functions/texts.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/base/text.h"
#include "core/engine/functions/characters.h"
#include "core/engine/functions/logic.h"
#include "core/engine/functions/rows.h"
#include "unicode/uchar.h"
#include "unicode/utf8.h"

namespace tablecheck {
namespace {

int64_t CountOf(std::string_view text) { return static_cast<int64_t>(CountCodePoints(text)); }

// For a function whose result is a part of its first argument.
template <typename Cut>
absl::StatusOr<Vector> MapToParts(Arguments arguments, Cut cut) {
  return MapToText(arguments, [&](Row row, std::string& out) -> absl::Status {
    TC_ASSIGN_OR_RETURN(const std::string_view part, absl::StatusOr<std::string_view>(cut(row)));
    out += part;
    return absl::OkStatus();
  });
}

bool IsAllAscii(std::string_view text) {
  uint8_t bits = 0;
  for (const char byte : text) bits |= static_cast<uint8_t>(byte);
  return bits < 0x80;
}

// `is_upper(follows_letter)` says which case a letter takes.
absl::StatusOr<Vector> ChangeCase(Arguments texts, Letters letters, bool (*is_upper)(bool)) {
  return MapToText(texts, [=](Row row, std::string& out) {
    bool follows_letter = false;
    std::string_view rest = row.text(0);
    // ICU is slow, and has nothing to say about ASCII.
    if (IsAllAscii(rest) && is_upper(false) == is_upper(true)) {
      const size_t start = out.size();
      const char first = is_upper(false) ? 'a' : 'A';
      for (char& letter : std::span(out.append(rest)).subspan(start)) {
        letter = static_cast<char>(letter ^ (static_cast<uint8_t>(letter - first) < 26 ? 0x20 : 0));
      }
      return absl::OkStatus();
    }
    while (!rest.empty()) {
      const std::string_view character = TakeCharacters(rest, 1);
      UChar32 code = U_SENTINEL;
      size_t size = 0;
      if (letters == Letters::kAll || character.size() == 1) {
        // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): within ICU's macro.
        U8_NEXT(reinterpret_cast<const uint8_t*>(character.data()), size, character.size(), code);
      }
      if (code == U_SENTINEL) {
        out += character;
      } else {
        std::array<char, U8_MAX_LENGTH> bytes{};
        size = 0;
        U8_APPEND_UNSAFE(bytes, size, is_upper(follows_letter) ? u_toupper(code) : u_tolower(code));
        out.append(bytes.data(), size);
      }
      follows_letter = code != U_SENTINEL && u_isalnum(code) != 0;
    }
    return absl::OkStatus();
  });
}

std::string_view Trimmed(Row row, bool at_start, bool at_end) {
  const std::string_view unwanted = row.has(1) ? row.text(1) : " ";
  std::string_view text = row.text(0);
  for (std::string_view rest = text; at_start && !text.empty(); text = rest) {
    if (FindText(unwanted, TakeCharacters(rest, 1)) == kNowhere) break;
  }
  while (at_end && !text.empty()) {
    size_t last = text.size() - 1;
    while (last > 0 && IsContinuation(text[last])) --last;
    if (FindText(unwanted, text.substr(last)) == kNowhere) break;
    text = text.substr(0, last);
  }
  return text;
}

absl::StatusOr<Vector> Pad(Arguments arguments, bool at_start) {
  return MapToText(arguments, [=](Row row, std::string& out) {
    TC_RETURN_IF_ERROR(CheckTextSize(row.whole(1)));
    std::string_view rest = row.text(0);
    const std::string_view text = TakeCharacters(rest, row.whole(1));
    const std::string_view fill = row.has(2) ? row.text(2) : " ";
    const int64_t fill_count = CountOf(fill);
    if (!at_start) out += text;
    for (int64_t count = row.whole(1) - CountOf(text); count > 0 && fill_count > 0;
         count -= fill_count) {
      rest = fill;
      out += TakeCharacters(rest, count);
    }
    if (at_start) out += text;
    return absl::OkStatus();
  });
}

std::vector<std::string_view> PartsOf(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; !separator.empty() && (end = FindText(text, separator)) != kNowhere;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  parts.push_back(text);
  return parts;
}

}  // namespace

absl::StatusOr<Vector> Lower(Arguments texts, Letters letters) {
  return ChangeCase(texts, letters, [](bool /*follows_letter*/) { return false; });
}

absl::StatusOr<Vector> Upper(Arguments texts, Letters letters) {
  return ChangeCase(texts, letters, [](bool /*follows_letter*/) { return true; });
}

absl::StatusOr<Vector> Capitalize(Arguments texts, Letters letters) {
  return ChangeCase(texts, letters, [](bool follows_letter) { return !follows_letter; });
}

absl::StatusOr<Vector> Concatenated(Arguments texts) {
  return MapToText(texts, [](Row row, std::string& out) {
    const size_t start = out.size();
    for (size_t i = 0; row.has(i); ++i) {
      TC_RETURN_IF_ERROR(CheckTextSize(out.append(row.text(i)).size() - start));
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<Vector> Length(Arguments texts) {
  return MapToDecimals(texts, Type::kNumber, [](Row row) { return Decimal(CountOf(row.text(0))); });
}

absl::StatusOr<Vector> FirstCodePoint(Arguments texts) {
  return MapToDecimals(texts, Type::kNumber, [](Row row) {
    const std::string_view text = row.text(0).substr(0, U8_MAX_LENGTH);
    UChar32 point = 0;
    // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): it is ICU's macro.
    if (int32_t at = 0; !text.empty()) U8_NEXT_OR_FFFD(text.data(), at, std::ssize(text), point);
    return Decimal(point);
  });
}

absl::StatusOr<Vector> OctetLength(Arguments texts) {
  return MapToDecimals(texts, Type::kNumber,
                       [](Row row) { return Decimal(std::ssize(row.text(0))); });
}

absl::StatusOr<Vector> Position(Arguments text_and_part) {
  return MapToDecimals(text_and_part, Type::kNumber, [](Row row) {
    const size_t start = FindText(row.text(0), row.text(1));
    return Decimal(start == kNowhere ? 0 : CountOf(row.text(0).substr(0, start)) + 1);
  });
}

absl::StatusOr<Vector> StartsWith(Arguments text_and_part) {
  Flags flags(text_and_part[0].size());
  for (Row row{text_and_part}; row.index < flags.size(); ++row.index) {
    flags[row.index] = row.text(0).starts_with(row.text(1)) ? 1 : 0;
  }
  return Booleans(flags, AllValid(text_and_part));
}

absl::StatusOr<Vector> Substring(Arguments arguments) {
  return MapToParts(arguments, [](Row row) -> absl::StatusOr<std::string_view> {
    std::string_view text = row.text(0);
    TakeCharacters(text, row.whole(1) - 1);
    if (!row.has(2)) return text;
    if (row.whole(2) < 0) return Refusal(kUndefinedResult, "", "a length cannot be negative");
    return TakeCharacters(text, row.whole(2) + std::min<int64_t>(row.whole(1) - 1, 0));
  });
}

absl::StatusOr<Vector> Left(Arguments arguments) {
  return MapToParts(arguments, [](Row row) {
    std::string_view text = row.text(0);
    return TakeCharacters(text, row.whole(1) + (row.whole(1) < 0 ? CountOf(text) : 0));
  });
}

absl::StatusOr<Vector> Right(Arguments arguments) {
  return MapToParts(arguments, [](Row row) {
    std::string_view text = row.text(0);
    TakeCharacters(text, (row.whole(1) < 0 ? 0 : CountOf(text)) - row.whole(1));
    return text;
  });
}

absl::StatusOr<Vector> TrimLeft(Arguments arguments) {
  return MapToParts(arguments, [](Row row) { return Trimmed(row, true, false); });
}

absl::StatusOr<Vector> TrimRight(Arguments arguments) {
  return MapToParts(arguments, [](Row row) { return Trimmed(row, false, true); });
}

absl::StatusOr<Vector> Trim(Arguments arguments) {
  return MapToParts(arguments, [](Row row) { return Trimmed(row, true, true); });
}

absl::StatusOr<Vector> PadLeft(Arguments arguments) { return Pad(arguments, /*at_start=*/true); }
absl::StatusOr<Vector> PadRight(Arguments arguments) { return Pad(arguments, /*at_start=*/false); }

absl::StatusOr<Vector> Replace(Arguments arguments) {
  return MapToText(arguments, [](Row row, std::string& out) {
    const std::vector<std::string_view> parts = PartsOf(row.text(0), row.text(1));
    TC_RETURN_IF_ERROR(CheckTextSize(Int128{parts.size() - 1} * row.text(2).size()));
    out += parts[0];
    for (const std::string_view part : std::span(parts).subspan(1)) out.append(row.text(2)) += part;
    return absl::OkStatus();
  });
}

absl::StatusOr<Vector> Translate(Arguments arguments) {
  return MapToText(arguments, [](Row row, std::string& out) {
    for (std::string_view rest = row.text(0); !rest.empty();) {
      std::string_view character = TakeCharacters(rest, 1);
      if (const size_t start = FindText(row.text(1), character); start != kNowhere) {
        std::string_view others = row.text(2);
        TakeCharacters(others, CountOf(row.text(1).substr(0, start)));
        character = TakeCharacters(others, 1);
      }
      out += character;
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<Vector> SplitPart(Arguments arguments) {
  return MapToParts(arguments, [](Row row) -> absl::StatusOr<std::string_view> {
    const int64_t place = row.whole(2);
    if (place == 0) return Refusal(kUndefinedResult, "", "parts are counted from 1 or from -1");
    const std::vector<std::string_view> parts = PartsOf(row.text(0), row.text(1));
    if (std::abs(place) > std::ssize(parts)) return "";
    return parts[place > 0 ? place - 1 : std::ssize(parts) + place];
  });
}

absl::StatusOr<Vector> Repeat(Arguments arguments) {
  return MapToText(arguments, [](Row row, std::string& out) {
    TC_RETURN_IF_ERROR(CheckTextSize(Int128{row.whole(1)} * std::ssize(row.text(0))));
    for (int64_t i = 0; i < row.whole(1) && !row.text(0).empty(); ++i) out += row.text(0);
    return absl::OkStatus();
  });
}

absl::StatusOr<Vector> Reverse(Arguments arguments) {
  return MapToText(arguments, [](Row row, std::string& out) {
    const size_t start = out.size();
    out += row.text(0);
    for (std::string_view rest = row.text(0); !rest.empty();) {
      const std::string_view character = TakeCharacters(rest, 1);
      character.copy(&out[start + rest.size()], character.size());
    }
    return absl::OkStatus();
  });
}

}  // namespace tablecheck
