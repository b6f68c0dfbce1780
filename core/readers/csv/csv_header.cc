#include "core/readers/csv/csv_header.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/readers/csv/csv_tokenizer.h"
#include "core/values/numeral.h"

namespace tablecheck {
namespace {

constexpr size_t kHeaderSearchLines = 100;

bool IsFilled(std::string_view field) { return !absl::StripAsciiWhitespace(field).empty(); }

// A line of the file's start, as one delimiter splits it.
struct Line : CsvHeader {
  size_t filled() const { return std::ranges::count_if(names, IsFilled); }
  // Spreadsheets save a title as one field, padded or not.
  bool MayBeTitle() const { return filled() == 1 && IsFilled(names[0]); }
};

using Lines = std::vector<Line>;

Lines Split(std::string_view text, char delimiter) {
  CsvTokenizer tokens(delimiter);
  tokens.Split(text, kHeaderSearchLines);
  Lines lines;
  for (size_t row = 0, field = 0; row < tokens.row_count(); ++row) {
    Line& line =
        lines.emplace_back(Line{{delimiter, {}, tokens.RowStart(row), tokens.RowStart(row + 1)}});
    for (const size_t end = field + tokens.Width(row, field); field < end; ++field) {
      line.names.emplace_back(tokens.Value(field));
    }
  }
  return lines;
}

size_t CountWanted(const Line& line, const std::vector<std::string>& wanted) {
  return std::ranges::count_if(wanted, [&](const std::string& name) {
    return std::ranges::any_of(line.names,
                               [&](const auto& field) { return NamesAreAlike(field, name); });
  });
}

// Whether `line` is wide, and so is the next that has anything in it.
bool HeadsWideRows(const Lines& lines, const Line& line) {
  const auto next = std::ranges::find_if(
      lines, [&](const Line& each) { return each.begin > line.begin && each.filled() > 0; });
  return !line.MayBeTitle() && next != lines.end() && next->names.size() == line.names.size();
}

CsvHeader FindByNames(const std::vector<Lines>& splits, const std::vector<std::string>& wanted,
                      const ReadContext& context) {
  // Most names first. A title may happen to be a column's name, so it yields to a line that heads
  // wider rows. Then the earliest line, split into the most fields.
  using Rank = std::tuple<size_t, bool, bool, int64_t, size_t>;
  std::optional<Rank> best_rank;
  std::span<const Line> down_to_best;
  for (const Lines& lines : splits) {
    bool is_under_title = false;
    for (const Line& line : lines) {
      const size_t count = CountWanted(line, wanted);
      const Rank rank(count, line.filled() > 0,
                      is_under_title ? HeadsWideRows(lines, line) : !line.MayBeTitle(),
                      -static_cast<int64_t>(line.end), line.names.size());
      is_under_title |= count == wanted.size();
      if (rank <= best_rank) continue;
      best_rank = rank;
      down_to_best = {lines.data(), &line + 1};
    }
  }
  const Line& header = down_to_best.back();
  for (const Line& above : down_to_best.first(down_to_best.size() - 1)) {
    if (above.filled() >= std::max<size_t>(2, header.names.size()) ||
        CountWanted(above, wanted) == wanted.size()) {
      context.notes.Add(
          "Lines above a header were skipped, though they could be part of the table.",
          kDoubtfulHeader);
    }
  }
  return header;
}

// The commonest number of fields, and how many lines have it.
std::pair<size_t, size_t> UsualWidth(const Lines& lines) {
  std::map<size_t, size_t> counts;
  std::pair<size_t, size_t> usual = {1, 0};
  for (const Line& line : lines) {
    if (line.filled() == 0) continue;
    const size_t count = ++counts[line.names.size()];
    if (count >= usual.second) usual = {line.names.size(), count};
  }
  return usual;
}

// For a question that names no column, where only the layout can tell a title from a header.
absl::StatusOr<CsvHeader> FindByLayout(const std::vector<Lines>& splits) {
  const Lines& lines = *std::ranges::max_element(splits, {}, [](const Lines& split) {
    const auto [width, count] = UsualWidth(split);
    return std::pair(width > 1 ? count : 0, width);
  });
  const size_t width = UsualWidth(lines).first;
  const auto header = std::ranges::find_if(lines, [&](const Line& line) {
    return width == 1 ? line.filled() > 0
                      : line.names.size() == width && line.filled() > 0 && !line.MayBeTitle();
  });
  const auto is_title = [&](const Line& line) {
    return line.filled() == 0 || line.names[0].starts_with('#') ||
           line.names[0].starts_with("sep=") || (line.MayBeTitle() && line.names.size() == width);
  };
  if (header != lines.end()) {
    const bool is_set_off =
        std::all_of(lines.begin(), header, is_title) ||
        (header[-1].filled() == 0 && std::none_of(lines.begin(), header, [&](const Line& line) {
           return line.names.size() == width && !is_title(line);
         }));
    // A title before a gap, or a row of headings over groups of columns.
    const bool may_be_above_header =
        header + 1 != lines.end() &&
        (width == 1 ? header[1].filled() == 0 &&
                          std::ranges::any_of(header + 1, lines.end(), &Line::filled)
                    : IsFilled(header->names[0]) && header->filled() < header[1].filled());
    // Under a title, a line with a number in it is as likely to be the first row.
    const bool may_be_row =
        std::any_of(lines.begin(), header, [](const Line& line) { return line.filled() > 0; }) &&
        header[-1].filled() > 0 && std::ranges::any_of(header->names, [](const std::string& name) {
          return Numeral::Scan(name).has_value();
        });
    if (is_set_off && !may_be_above_header && !may_be_row) return *header;
  }
  return Refusal(kAmbiguousInput, "",
                 "cannot tell which line is the header; name a column somewhere in the question, "
                 "as in",
                 {{"where", "\"id IS NULL OR id IS NOT NULL\""}});
}

// A query's names may be of any of its tables, so they decide only where the layout does not.
absl::StatusOr<CsvHeader> FindByHints(const std::vector<Lines>& splits,
                                      const std::vector<std::string>& hints,
                                      const ReadContext& context) {
  std::vector<std::string> most;
  for (const Lines& lines : splits) {
    for (const Line& line : lines) {
      if (CountWanted(line, hints) <= most.size()) continue;
      most = hints;
      std::erase_if(most, [&](const std::string& hint) { return CountWanted(line, {hint}) == 0; });
    }
  }
  absl::StatusOr<CsvHeader> header = FindByLayout(splits);
  if (header.ok() && (most.size() < 2 || CountWanted({*header}, hints) > 0)) return header;
  if (!most.empty()) return FindByNames(splits, most, context);
  return Refusal(kAmbiguousInput, "",
                 "cannot tell which line is the header; remove the lines above it, or give every "
                 "column a name");
}

}  // namespace

absl::StatusOr<CsvHeader> FindCsvHeader(std::string_view start, const ReadContext& context) {
  // A header of one column fits every delimiter, and then the first applies.
  std::string delimiters = context.text.numbers_have_commas ? ";\t|," : ",;\t|";
  if (context.text.delimiter) delimiters = *context.text.delimiter;
  std::vector<Lines> splits;
  for (const char delimiter : delimiters) {
    Lines lines = Split(start, delimiter);
    if (std::ranges::any_of(lines, &Line::filled)) splits.push_back(std::move(lines));
  }
  if (splits.empty()) {
    return Refusal(
        kMalformedTable, "",
        IsFilled(start)
            ? absl::StrCat("there is no header in the first ", kHeaderSearchLines, " lines or ",
                           kHeaderSearchBytes >> 20, " MiB; is a quote left open?")
            : "the file is empty, so it has no header");
  }
  if (const Listing* listing = context.columns.listing()) {
    return FindByHints(splits, listing->hints, context);
  }
  if (context.columns.wanted().empty()) return FindByLayout(splits);
  return FindByNames(splits, context.columns.wanted(), context);
}

}  // namespace tablecheck
