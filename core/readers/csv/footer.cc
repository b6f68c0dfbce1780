#include "core/readers/csv/footer.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/values/numeral.h"

namespace tablecheck {
namespace {

constexpr std::string_view kPadding = " \t,;|\r\n";
// Past this much padding, a footer would not fit in a piece.
constexpr size_t kMaxPaddingBytes = 1 << 20;

// The start of the line that holds text[offset].
size_t LineStart(std::string_view text, size_t offset) {
  return text.substr(0, offset).find_last_of("\r\n") + 1;
}

// The start of the last line before `end` that has more than padding, or npos.
size_t LastFilledLine(std::string_view text, size_t end) {
  const size_t last = text.substr(0, end).find_last_not_of(kPadding);
  return last == std::string_view::npos || end - last > kMaxPaddingBytes ? std::string_view::npos
                                                                         : LineStart(text, last);
}

std::string_view LineAt(std::string_view text, size_t start) {
  const std::string_view line = text.substr(start, text.find_first_of("\r\n", start) - start);
  return line.substr(0, line.find_last_not_of(kPadding) + 1);
}

// As psql, sqlcmd and others end their output.
std::optional<int64_t> RowCountIn(std::string_view line) {
  int64_t count = 0;
  // In a sheet it has quotes, and may stand in any column.
  line.remove_prefix(std::min(line.find_first_not_of(','), line.size()));
  if (absl::ConsumePrefix(&line, "\"")) absl::ConsumeSuffix(&line, "\"");
  if (!absl::ConsumePrefix(&line, "(") ||
      !absl::SimpleAtoi(line.substr(0, LeadingDigits(line)), &count)) {
    return std::nullopt;
  }
  line.remove_prefix(LeadingDigits(line));
  if (!absl::ConsumeSuffix(&line, ")")) return std::nullopt;
  line = absl::StripSuffix(line, " affected");
  return line == " row" || line == " rows" || line == " row(s)" ? std::optional(count)
                                                                : std::nullopt;
}

}  // namespace

Footer Footer::Find(std::string_view text, int line_count) {
  Footer footer{.start = text.size(), .is_whole = line_count == 0};
  size_t start = LastFilledLine(text, text.size());
  if (start == std::string_view::npos) return footer;
  if (line_count > 0) {
    footer.first_dropped = footer.last_dropped = LineAt(text, start);
    for (; line_count > 1 && start > 0; --line_count) {
      start = LineStart(text, start - (text.substr(0, start).ends_with("\r\n") ? 2 : 1));
      if (!LineAt(text, start).empty()) footer.first_dropped = LineAt(text, start);
    }
    footer.is_whole = line_count == 1;
    footer.start = start;
    start = LastFilledLine(text, start);
  }
  if (start != std::string_view::npos) footer.row_count = RowCountIn(LineAt(text, start));
  if (footer.row_count) footer.start = start;
  return footer;
}

}  // namespace tablecheck
