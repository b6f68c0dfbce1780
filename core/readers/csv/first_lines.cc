#include "core/readers/csv/first_lines.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "core/readers/csv/csv_tokenizer.h"
#include "core/readers/printed_sheet.h"
#include "core/values/cell_class.h"
#include "core/values/spellings.h"

namespace tablecheck {

bool IsFilled(std::string_view field) { return !absl::StripAsciiWhitespace(field).empty(); }

bool IsValueLike(std::string_view field) {
  const CellClass found = Classify(field);
  return found <= CellClass::kTime || found == CellClass::kCode;
}

size_t CsvLine::filled() const { return std::ranges::count_if(fields, IsFilled); }

bool CsvLine::HasValues() const { return std::ranges::any_of(fields, IsValueLike); }

size_t CsvLine::CountNamed(std::span<const std::string> names) const {
  if (plain_fields.empty() && !names.empty()) {
    for (const std::string& field : fields) plain_fields.insert(PlainName(field));
  }
  return std::ranges::count_if(
      names, [&](const std::string& name) { return plain_fields.contains(PlainName(name)); });
}

CsvLines SplitFirstLines(std::string_view text, char delimiter, const TextOptions& options,
                         bool is_sheet) {
  CsvTokenizer tokens(delimiter, options.quotes != Quotes::kNone);
  tokens.Split(text, kHeaderSearchLines);
  CsvLines lines;
  size_t widest = 0;
  size_t margin = SIZE_MAX;
  for (size_t row = 0, field = 0; row < tokens.row_count(); ++row) {
    CsvLine& line = lines.emplace_back(delimiter, std::vector<std::string>(), tokens.RowStart(row),
                                       tokens.RowStart(row + 1));
    for (const size_t end = field + tokens.Width(row, field); field < end; ++field) {
      std::string& value = line.fields.emplace_back(tokens.Value(field));
      if (is_sheet) RestoreLineEnds(value);
      if (IsFilled(value)) margin = std::min(margin, line.fields.size() - 1);
    }
    widest = std::max(widest, line.fields.size());
  }
  for (CsvLine& line : lines) {
    line.margin = margin;
    if (is_sheet) line.fields.resize(widest);
  }
  return lines;
}

}  // namespace tablecheck
