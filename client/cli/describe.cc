#include "client/cli/describe.h"

#include <algorithm>
#include <array>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "client/cli/advice.h"
#include "client/cli/terminal.h"
#include "core/describe/describe.h"
#include "core/tables/local_file.h"

namespace tablecheck::cli {
namespace {

using DescribedLine = std::array<std::string, 7>;

absl::StatusOr<std::vector<describe::TableDescription>> DescribeWithProgress(
    const DescribeFlags& flags) {
  ProgressBar bar;
  FileAccess files = flags.files;
  files.on_progress = [&](std::optional<double> fraction) { bar.Show(fraction); };
  Resources resources = UsualResources();
  resources.max_seconds = std::numeric_limits<int>::max();
  return describe::DescribeFiles(flags.paths, flags.question, files, resources);
}

ExitCode RefuseDescribeFlag(const absl::Status& status) {
  const std::string path = PathOf(status);
  std::string_view field = path;
  const bool has_flag = absl::ConsumePrefix(&field, "/question/");
  return RefuseInWords(absl::StrCat(has_flag ? FlagOf(field) + ": " : "", DetailOf(status)));
}

void NameFlagsIn(auto& described) {
  if (!described.error.ok()) described.error = Reworded(described.error, FlagOf);
  for (std::string& note : described.notes) note = NoteWithFlags(note);
}

// Quotes show where it starts and ends, if the table's own spaces and commas would hide that.
std::string BareOrQuoted(std::string_view text) {
  const bool is_plain =
      !text.empty() && text == absl::StripAsciiWhitespace(text) && !absl::StrContains(text, ", ");
  return is_plain ? Printable(text) : Quote(text);
}

DescribedLine DescribedLineOf(const describe::ColumnDescription& column) {
  if (!column.error.ok()) return {BareOrQuoted(column.name), "unreadable"};
  const auto add_value = [](std::string* out, const describe::ValueCount& each) {
    absl::StrAppend(out, BareOrQuoted(each.value), " (", each.count, ")");
  };
  return {BareOrQuoted(column.name),
          std::string(column.type),
          absl::StrCat(column.nulls),
          column.distinct ? absl::StrCat(*column.distinct) : "many",
          column.range ? BareOrQuoted(column.range->min) : "",
          column.range ? BareOrQuoted(column.range->max) : "",
          absl::StrJoin(column.commonest, ", ", add_value)};
}

void PrintDescribedColumns(const std::vector<describe::ColumnDescription>& columns) {
  std::vector<DescribedLine> lines = {
      {"column", "type", "nulls", "distinct", "min", "max", "commonest"}};
  for (const auto& column : columns) lines.push_back(DescribedLineOf(column));
  std::array<size_t, std::tuple_size_v<DescribedLine>> widths{};
  for (const DescribedLine& line : lines) {
    for (size_t i = 0; i < line.size(); ++i) {
      widths[i] = std::max(widths[i], CountCodePoints(line[i]));
    }
  }
  for (const DescribedLine& line : lines) {
    std::string text;
    for (size_t i = 0; i < line.size(); ++i) {
      const std::string padding(widths[i] - CountCodePoints(line[i]), ' ');
      const bool is_count = i == 2 || i == 3;
      absl::StrAppend(&text, "  ", is_count ? padding : "", line[i], is_count ? "" : padding);
    }
    absl::StripTrailingAsciiWhitespace(&text);
    std::cout << (&line == lines.data() ? Styled(Style::kQuiet, text) : text) << "\n";
  }
}

void PrintDescribedTable(const describe::TableDescription& table) {
  std::cout << Styled(Style::kStrong, Printable(table.name)) << " (" << Printable(table.path)
            << "): ";
  if (!table.error.ok()) {
    std::cout << Styled(Style::kBad, "not read") << "\n  " << Printable(DetailOf(table.error))
              << "\n";
    return;
  }
  std::cout << Counted(table.rows, "row", "rows") << ", "
            << Counted(std::ssize(table.columns), "column", "columns") << "\n";
  if (!table.columns.empty()) PrintDescribedColumns(table.columns);
  for (const describe::ColumnDescription& column : table.columns) {
    const auto remark = [&](const std::string& text) {
      std::cout << "Note on " << Quote(column.name) << ": " << Printable(text) << "\n";
    };
    if (!column.error.ok()) remark(DetailOf(column.error));
    std::ranges::for_each(column.notes, remark);
  }
  for (const std::string& note : table.notes) std::cout << "Note: " << Printable(note) << "\n";
}

}  // namespace

ExitCode Describe(const DescribeFlags& flags) {
  if (std::ranges::count(flags.paths, "-") > 1) {
    return RefuseInWords("standard input can be read only once");
  }
  absl::StatusOr<std::vector<describe::TableDescription>> tables = DescribeWithProgress(flags);
  if (!tables.ok()) {
    return flags.json ? RefuseInJson(tables.status()) : RefuseDescribeFlag(tables.status());
  }
  if (flags.json) {
    std::cout << describe::DescriptionJson(*tables) << "\n";
  } else {
    for (describe::TableDescription& table : *tables) {
      NameFlagsIn(table);
      for (describe::ColumnDescription& column : table.columns) NameFlagsIn(column);
      if (&table != tables->data()) std::cout << "\n";
      PrintDescribedTable(table);
    }
  }
  const auto is_read = [](const describe::TableDescription& table) { return table.error.ok(); };
  return std::ranges::all_of(*tables, is_read) ? kHolds : kNotChecked;
}

}  // namespace tablecheck::cli
