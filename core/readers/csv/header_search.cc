#include "core/readers/csv/header_search.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/readers/text_input.h"
#include "core/values/spellings.h"

namespace tablecheck {
namespace {

using NameList = std::span<const std::string>;

// The next line that has anything in it.
const CsvLine* LineAfter(const CsvLines& lines, const CsvLine& line) {
  const auto next = std::ranges::find_if(
      lines, [&](const CsvLine& each) { return each.begin > line.begin && each.filled() > 0; });
  return next != lines.end() ? &*next : nullptr;
}

bool HeadsWideRows(const CsvLines& lines, const CsvLine& line) {
  const CsvLine* const next = LineAfter(lines, line);
  return !line.MayBeTitle() && next != nullptr && next->fields.size() == line.fields.size();
}

// Whether it has only names, and the next line has a value.
bool HeadsValues(const CsvLines& lines, const CsvLine& line) {
  const auto is_null = [](const std::string& field) {
    return IsFilled(field) && LooksLikeNull(field);
  };
  const CsvLine* const next = LineAfter(lines, line);
  return next != nullptr && line.filled() >= std::max<size_t>(2, next->filled()) &&
         next->fields.size() == line.fields.size() && !line.HasValues() && next->HasValues() &&
         std::ranges::none_of(line.fields, is_null);
}

// The commonest number of fields, and how many lines have it.
std::pair<size_t, size_t> UsualWidth(const CsvLines& lines) {
  std::map<size_t, size_t> counts;
  std::pair<size_t, size_t> usual = {1, 0};
  for (const CsvLine& line : lines) {
    if (line.filled() == 0) continue;
    const size_t count = ++counts[line.fields.size()];
    if (count >= usual.second) usual = {line.fields.size(), count};
  }
  return usual;
}

class HeaderSearch {
 public:
  HeaderSearch(std::string_view text, const ReadContext& context, bool is_sheet)
      : text_(text), context_(context), is_sheet_(is_sheet) {}

  absl::StatusOr<CsvLine> Run() && {
    const NameList names = context_.columns.hints();
    const std::optional<int> named = context_.text.header_line;
    if (named > 0) return AtNamedLine(*named, names);
    splits_ = SplitFrom(0);
    if (splits_.empty()) {
      return Refusal(
          kMalformedTable, "",
          IsFilled(text_)
              ? absl::StrCat("there is no header in the first ", kHeaderSearchLines, " lines or ",
                             kHeaderSearchBytes >> 20, " MiB; is a quote left open?")
              : "the file is empty, so it has no header");
    }
    if (!named) return ByHints(names);
    const size_t first_filled = text_.find_first_not_of(" \t\r\n,;|");
    return AtNamedLine(1 + static_cast<int>(CountLineEnds(text_.substr(0, first_filled))), names);
  }

 private:
  std::vector<CsvLines> SplitFrom(size_t start) const {
    std::vector<CsvLines> splits;
    for (const char delimiter : PossibleDelimiters(context_.text)) {
      CsvLines lines = SplitFirstLines(text_.substr(start), delimiter, context_.text, is_sheet_);
      for (CsvLine& line : lines) {
        line.begin += start;
        line.end += start;
      }
      if (std::ranges::any_of(lines, &CsvLine::filled)) splits.push_back(std::move(lines));
    }
    return splits;
  }

  std::string NumberOf(const CsvLine& line) const {
    return absl::StrCat(1 + CountLineEnds(text_.substr(0, line.begin)));
  }

  std::optional<CsvLine> LineAt(int number, NameList names) const {
    size_t start = 0;
    for (; number > 1 && start < text_.size(); --number) {
      start = std::min(text_.find_first_of("\r\n", start), text_.size());
      start += text_.substr(start).starts_with("\r\n") ? 2 : 1;
    }
    const std::vector<CsvLines> splits = SplitFrom(std::min(start, text_.size()));
    if (splits.empty() || splits[0][0].filled() == 0) return std::nullopt;
    return std::ranges::max(splits, {}, [&](const CsvLines& lines) {
      const size_t width = lines[0].fields.size();
      return std::tuple(lines[0].CountNamed(names), width > 1 && UsualWidth(lines).first == width,
                        width);
    })[0];
  }

  absl::StatusOr<CsvLine> AtNamedLine(int number, NameList names) const {
    const std::optional<CsvLine> line = LineAt(number, names);
    if (line && (line->CountNamed(names) > 0 || !line->HasValues())) return *line;
    // The option is for all of a check's files, and some may have no preamble.
    const std::optional<CsvLine> first = LineAt(1, names);
    if (first && first->CountNamed(names) > 0 && !first->HasValues()) {
      context_.notes.Add(absl::StrCat("In a file whose line ", number,
                                      " is no header, the header was taken from line 1."));
      return *first;
    }
    if (line) return *line;
    return Refusal(kMalformedTable, "",
                   absl::StrCat("line ", number, " is empty, or past the end or the first ",
                                kHeaderSearchBytes >> 20, " MiB; correct"),
                   {{"header_line"}});
  }

  // Chooses between `first` and the later lines that have all of the names too.
  absl::StatusOr<const CsvLine*> AmongRivals(const CsvLines& lines, const CsvLine* first,
                                             NameList names) const {
    bool is_past_gap = false;
    for (const CsvLine& line : std::span(first + 1, lines.data() + lines.size())) {
      is_past_gap |= line.filled() == 0;
      if (line.CountNamed(names) < names.size() || line.fields == first->fields) continue;
      const bool is_exact = std::ranges::all_of(names, [&](const std::string& name) {
        return std::ranges::count(first->fields, name) > 0;
      });
      // A header may have years in it, but so may a row whose cell is its column's name.
      const auto is_filled = [&](const CsvLine* each) {
        return each != lines.data() + lines.size() && each->filled() > 0;
      };
      const bool starts_table = !is_filled(&line - 1) && is_filled(&line + 1) &&
                                (LineAfter(lines, *first) == &line || !HeadsValues(lines, *first));
      if (is_past_gap && (first->HasValues() || !line.HasValues() || starts_table)) {
        return AmongRivals(lines, &line, names);
      }
      if (!is_exact) {
        return Refusal(kAmbiguousInput, "",
                       absl::StrCat("lines ", NumberOf(*first), " and ", NumberOf(line),
                                    " could each be the header; say"),
                       {{"header_line", NumberOf(*first)}, {"header_line", NumberOf(line)}});
      }
    }
    return first;
  }

  absl::StatusOr<CsvLine> ByNames(NameList names) const {
    // Most names first. A title may happen to be a column's name, so it yields to a line that heads
    // wider rows. Then the earliest line, split into the most fields.
    using Rank = std::tuple<size_t, bool, bool, int64_t, size_t>;
    std::optional<Rank> best_rank;
    const CsvLines* best_lines = &splits_[0];
    const CsvLine* header = splits_[0].data();
    for (const CsvLines& lines : splits_) {
      bool is_under_title = false;
      for (const CsvLine& line : lines) {
        const size_t count = line.CountNamed(names);
        const Rank rank(count, line.filled() > 0,
                        is_under_title ? HeadsWideRows(lines, line) : !line.MayBeTitle(),
                        -static_cast<int64_t>(line.end), line.fields.size());
        is_under_title |= count == names.size();
        if (rank <= best_rank) continue;
        std::tie(best_rank, best_lines, header) = std::tuple(rank, &lines, &line);
      }
    }
    if (header->CountNamed(names) == names.size() && !header->MayBeTitle()) {
      TC_ASSIGN_OR_RETURN(header, AmongRivals(*best_lines, header, names));
    }
    return *header;
  }

  // For a question that names no column, where only the layout can tell a title from a header.
  absl::StatusOr<CsvLine> ByLayout() const {
    const CsvLines& lines = *std::ranges::max_element(splits_, {}, [](const CsvLines& split) {
      const auto [width, count] = UsualWidth(split);
      return std::pair(width > 1 ? count : 0, width);
    });
    const auto size_of = [](const CsvLine& line) { return line.fields.size(); };
    const size_t width = context_.text.takes_short_rows
                             ? size_of(*std::ranges::max_element(lines, {}, size_of))
                             : UsualWidth(lines).first;
    const bool is_narrow = width == 1 || (is_sheet_ && width == lines[0].margin + 1);
    // A delimiter may end only the header, or only the rows.
    const auto fits = [&](const CsvLine& line) {
      const CsvLine* const next = LineAfter(lines, line);
      return size_of(line) == width || (size_of(line) == width + 1 && line.fields.back().empty()) ||
             (size_of(line) + 1 == width && next != nullptr && size_of(*next) == width &&
              next->fields.back().empty() && next->HasValues() && !line.HasValues());
    };
    const auto header = std::ranges::find_if(lines, [&](const CsvLine& line) {
      return line.filled() > 0 && (is_narrow || (fits(line) && !line.MayBeTitle()));
    });
    const auto is_title = [&](const CsvLine& line) {
      return line.filled() == 0 || line.fields[0].starts_with('#') ||
             line.fields[0].starts_with("sep=") || (line.MayBeTitle() && size_of(line) == width);
    };
    if (header != lines.end()) {
      const bool is_set_off = std::all_of(lines.begin(), header, is_title) ||
                              (header[-1].filled() == 0 &&
                               std::none_of(lines.begin(), header, [&](const CsvLine& line) {
                                 return size_of(line) == width && !is_title(line);
                               }));
      // A title before a gap, or a row of headings over groups of columns.
      const bool may_be_above_header =
          header + 1 != lines.end() &&
          (is_narrow
               ? header[1].filled() == 0 &&
                     std::ranges::any_of(header + 1, lines.end(), &CsvLine::filled)
               : IsFilled(header->fields[header->margin]) && header->filled() < header[1].filled());
      const auto gap = std::ranges::find(header, lines.end(), 0, &CsvLine::filled);
      const CsvLine* const after_gap = gap != lines.end() ? LineAfter(lines, *gap) : nullptr;
      const bool may_be_preamble = after_gap != nullptr && after_gap->fields != header->fields &&
                                   HeadsValues(lines, *after_gap);
      // Under a title, a line with a number in it is as likely to be the first row.
      const bool may_be_row = std::any_of(lines.begin(), header,
                                          [](const CsvLine& line) { return line.filled() > 0; }) &&
                              header[-1].filled() > 0 &&
                              std::ranges::any_of(header->fields, [](const std::string& name) {
                                return Numeral::Scan(name).has_value();
                              });
      if (is_set_off && !may_be_above_header && !may_be_preamble && !may_be_row) return *header;
    }
    return Refusal(kAmbiguousInput, "",
                   "cannot tell which line is the header; give its number with", {{"header_line"}});
  }

  // A query's names may be of any of its tables, so they decide only where the layout does not.
  absl::StatusOr<CsvLine> ByHints(NameList hints) const {
    std::vector<std::string> most;
    for (const CsvLines& lines : splits_) {
      for (const CsvLine& line : lines) {
        if (line.CountNamed(hints) <= most.size()) continue;
        most.assign(hints.begin(), hints.end());
        std::erase_if(most,
                      [&](const std::string& hint) { return line.CountNamed({&hint, 1}) == 0; });
      }
    }
    absl::StatusOr<CsvLine> header = ByLayout();
    if (most.empty()) return header;
    const size_t count = header.ok() ? header->CountNamed(hints) : 0;
    // One name in a cell may be chance.
    if (header.ok() && !context_.columns.has_sure_hints() &&
        (count == 0 ? most.size() < 2 : count < most.size() && !IsOutranked(most))) {
      return header;
    }
    if (!header.ok() || count < most.size()) return ByNames(most);
    for (const CsvLines& lines : splits_) {
      const auto own = std::ranges::find(lines, header->begin, &CsvLine::begin);
      if (lines[0].delimiter != header->delimiter || own->MayBeTitle()) continue;
      if (own->CountNamed(most) < most.size()) break;
      TC_ASSIGN_OR_RETURN(const CsvLine* const chosen, AmongRivals(lines, &*own, most));
      if (chosen != &*own) return ByNames(most);
    }
    return header;
  }

  // Whether a line that has all of these names also looks like a header.
  bool IsOutranked(NameList names) const {
    return std::ranges::any_of(splits_, [&](const CsvLines& lines) {
      return std::ranges::any_of(lines, [&](const CsvLine& line) {
        return line.CountNamed(names) == names.size() && HeadsValues(lines, line);
      });
    });
  }

  std::string_view text_;
  const ReadContext& context_;
  bool is_sheet_;
  std::vector<CsvLines> splits_;  // For each delimiter.
};

}  // namespace

std::string PossibleDelimiters(const TextOptions& options) {
  if (options.delimiter) return {*options.delimiter};
  // A header of one column fits every delimiter, and then the first applies.
  return options.numbers_have_commas ? ";\t|," : ",;\t|";
}

absl::StatusOr<CsvLine> FindCsvHeader(std::string_view start, const ReadContext& context,
                                      bool is_sheet) {
  return HeaderSearch(start, context, is_sheet).Run();
}

}  // namespace tablecheck
