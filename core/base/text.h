// Callers' text, made safe to show.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tablecheck {

// `text` with control characters, direction overrides and bytes that are not UTF-8 escaped.
std::string Printable(std::string_view text);
// The start of `text`, printable and in double quotes.
std::string Quote(std::string_view text);
// The first `max_chars` characters, and "..." if there were more.
std::string Shorten(std::string_view text, size_t max_chars);

size_t CountCodePoints(std::string_view utf8);

// 1234567 as 1,234,567.
std::string WithCommas(std::string digits);
// Such as "1 row" or "1,000 rows".
std::string Counted(int64_t count, std::string_view one, std::string_view many);

}  // namespace tablecheck
