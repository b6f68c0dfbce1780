#include "core/readers/csv/csv_layout.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "core/base/error.h"
#include "core/readers/csv/footer.h"
#include "core/readers/csv/header_search.h"
#include "core/readers/csv/other_formats.h"
#include "core/values/spellings.h"

namespace tablecheck {
namespace {

// The whole lines that the header may be among.
absl::StatusOr<std::string_view> PeekAtStart(TextInput& input, const TextOptions& options) {
  TC_ASSIGN_OR_RETURN(std::string_view start, input.Peek(kHeaderSearchBytes));
  TC_RETURN_IF_ERROR(CheckIsNotAnotherFormat(start));
  const bool is_whole_file = start.size() < kHeaderSearchBytes;
  if (!is_whole_file) start = start.substr(0, std::max<size_t>(WholeLinesSize(start), 1));
  if (const TextPiece piece{start}; piece.FindBadLine() != std::string_view::npos) {
    return piece.NotText(piece.FindBadLine());
  }
  if (!is_whole_file) return start;
  const std::string_view table = start.substr(0, Footer::Find(start, options.footer_lines).start);
  if (IsFilled(table) || options.footer_lines == 0) return table;
  return Refusal(kMalformedTable, "", "nothing is left without the footer; lower",
                 {{"footer_lines"}});
}

// As sqlcmd and psql draw under the header.
bool IsRule(const CsvLine& line) {
  return std::ranges::all_of(line.fields,
                             [](const std::string& field) {
                               return field.starts_with('-') &&
                                      field.find_first_not_of("-+") == std::string::npos;
                             }) &&
         std::ranges::any_of(
             line.fields, [](const std::string& field) { return absl::StrContains(field, "---"); });
}

bool IsTotalLine(const CsvLine& line) { return std::ranges::any_of(line.fields, StartsAsTotal); }

// Whether the first has no value, and text above a column of numbers.
bool StartsWithUnits(const CsvLines& rows) {
  if (rows.size() < 3 || rows[0].fields.size() < 2 || rows[0].HasValues()) return false;
  for (size_t column = 0; column < rows[0].fields.size(); ++column) {
    const auto has_number = [&](const CsvLine& row) {
      return column < row.fields.size() && CouldBeNumber(row.fields[column]);
    };
    if (!LooksLikeNull(rows[0].fields[column]) && has_number(rows[1]) && has_number(rows[2])) {
      return true;
    }
  }
  return false;
}

std::optional<size_t> FirstTextColumn(const CsvLines& rows, size_t width) {
  for (size_t column = 0; column < width; ++column) {
    int lead = 0;
    for (const CsvLine& row : rows) {
      const std::string_view field =
          column < row.fields.size() ? row.fields[column] : std::string_view();
      if (!LooksLikeNull(field)) lead += CouldBeNumber(field) ? -1 : 1;
    }
    if (lead > 0) return column;
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<CsvLayout> CsvLayout::Read(TextInput& input, const ReadContext& context,
                                          bool is_sheet) {
  TC_ASSIGN_OR_RETURN(const std::string_view start, PeekAtStart(input, context.text));
  TC_ASSIGN_OR_RETURN(const CsvLine header, FindCsvHeader(start, context, is_sheet));
  CsvLayout layout{header.delimiter, is_sheet};
  const std::string_view line = start.substr(header.begin, header.end - header.begin);
  layout.header_line = line.substr(0, line.find_last_not_of("\r\n") + 1);

  CsvLines rows =
      SplitFirstLines(start.substr(header.end), header.delimiter, context.text, is_sheet);
  size_t rows_start = header.end;
  if (!rows.empty() && IsRule(rows[0])) {
    rows_start += rows[0].end;
    context.notes.Add("A line of dashes under a header was skipped.");
    rows.erase(rows.begin());
  }
  std::erase_if(rows, [](const CsvLine& row) { return row.filled() == 0 || IsTotalLine(row); });

  if (StartsWithUnits(rows)) {
    context.notes.Add(
        "A line under a header was read as a row, though it has no numbers where the next have.",
        kDoubtfulHeader);
  }

  std::span<const std::string> fields = header.fields;
  size_t margin = 0;
  if (is_sheet) {
    const auto is_unused = [&](size_t column) {
      return !IsFilled(fields[column]) && std::ranges::none_of(rows, [&](const CsvLine& row) {
        return column < row.fields.size() && IsFilled(row.fields[column]);
      });
    };
    while (is_unused(margin)) ++margin;
    while (is_unused(fields.size() - 1)) fields = fields.first(fields.size() - 1);
  } else if (!rows.empty() && fields.size() > 1) {
    const std::vector<std::string>& first = rows[0].fields;
    layout.rows_end_in_delimiter = first.size() == fields.size() + 1 && first.back().empty();
    if (first.size() + 1 == fields.size() && !IsFilled(fields.back())) {
      fields = fields.first(first.size());
    }
  }
  layout.width = fields.size() + (layout.rows_end_in_delimiter ? 1 : 0);
  layout.text_column = FirstTextColumn(rows, fields.size());

  const std::vector<std::string_view> names(fields.begin() + static_cast<ptrdiff_t>(margin),
                                            fields.end());
  layout.column_count = names.size();
  TC_ASSIGN_OR_RETURN(layout.positions, context.columns.Require(names));
  for (size_t& position : layout.positions) position += margin;
  layout.has_space_after_delimiter =
      !is_sheet && names.size() > 1 && !names[0].starts_with(' ') &&
      std::all_of(names.begin() + 1, names.end(), [](auto name) { return name.starts_with(' '); });
  input.Skip(rows_start);
  return layout;
}

}  // namespace tablecheck
