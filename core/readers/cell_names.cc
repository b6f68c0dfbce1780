#include "core/readers/cell_names.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/text.h"
#include "re2/re2.h"

namespace tablecheck {

int64_t ColumnOf(std::string_view reference) {
  int64_t column = 0;
  for (const char letter : reference.substr(0, 4)) {
    if (!absl::ascii_isalpha(letter)) break;
    column = column * 26 + (absl::ascii_toupper(letter) - 'A' + 1);
  }
  return column;
}

std::optional<CellRange> CellRange::Parse(std::string_view text) {
  static const RE2 corner(R"(\$?([A-Za-z]{1,3})\$?([1-9]\d{0,7}))");
  CellRange range;
  std::string_view first;
  std::string_view last;
  if (!RE2::FullMatch(text.substr(0, text.find(':')), corner, &first, &range.first_row) ||
      !RE2::FullMatch(text.substr(text.find(':') + 1), corner, &last, &range.last_row)) {
    return std::nullopt;
  }
  range.first_column = static_cast<int32_t>(ColumnOf(first));
  range.last_column = static_cast<int32_t>(ColumnOf(last));
  if (range.first_row > range.last_row) std::swap(range.first_row, range.last_row);
  if (range.first_column > range.last_column) std::swap(range.first_column, range.last_column);
  return range;
}

std::optional<CellRange> CellRange::TakeFrom(std::string& sheet) {
  // No sheet's name has a colon.
  const size_t sign = sheet.rfind('!');
  const std::optional<CellRange> range =
      absl::StrContains(sheet, ':') ? Parse(sheet.substr(sign + 1)) : std::nullopt;
  if (!range) return range;
  sheet.resize(sign == std::string::npos ? 0 : sign);
  if (sheet.size() > 2 && sheet.starts_with('\'') && sheet.ends_with('\'')) {
    sheet = absl::StrReplaceAll(sheet.substr(1, sheet.size() - 2), {{"''", "'"}});
  }
  return range;
}

std::string CellName(std::string_view sheet, int64_t row, size_t column) {
  std::string letters;
  for (; column > 0; column = (column - 1) / 26) {
    letters.insert(letters.begin(), static_cast<char>('A' + (column - 1) % 26));
  }
  if (sheet.empty()) return absl::StrCat(letters, row);
  const bool is_word = std::ranges::all_of(
      sheet, [](char byte) { return absl::ascii_isalnum(byte) || !absl::ascii_isascii(byte); });
  const std::string name = is_word
                               ? std::string(sheet)
                               : absl::StrCat("'", absl::StrReplaceAll(sheet, {{"'", "''"}}), "'");
  return absl::StrCat(Printable(name), "!", letters, row);
}

}  // namespace tablecheck
