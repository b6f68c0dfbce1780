#include "core/report/account/places.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"

namespace tablecheck::report {
namespace {

// Such a match would take the 12 of 2012, or the 67 of 67.2.
bool CutsNumber(std::string_view text, size_t at) {
  const auto is_digit = [&](size_t i) { return i < text.size() && absl::ascii_isdigit(text[i]); };
  const auto is_inner_mark = [&](size_t i) {
    return i < text.size() && (text[i] == '.' || text[i] == ',') && is_digit(i - 1) &&
           is_digit(i + 1);
  };
  return (is_digit(at - 1) && is_digit(at)) || is_inner_mark(at) || is_inner_mark(at - 1);
}

void ForEachMatch(std::string_view text, const RE2& pattern,
                  absl::FunctionRef<void(size_t begin, size_t end)> visit) {
  std::string_view found;
  for (size_t at = 0;
       at < text.size() && pattern.Match(text, at, text.size(), RE2::UNANCHORED, &found, 1);) {
    Work::PollSometimes();
    const size_t begin = found.data() - text.data();
    const bool is_whole = !CutsNumber(text, begin) && !CutsNumber(text, begin + found.size());
    if (is_whole) visit(begin, begin + found.size());
    at = begin + (is_whole ? found.size() : 1);
  }
}

// The bytes of a passage's text from `begin` to `end`.
void AddSpan(const Report& report, size_t passage, size_t begin, size_t end, Occurrence& found) {
  found.passages.push_back(passage);
  for (const FigureId id : report.figures_in[passage]) {
    const Figure& figure = report.figures[id];
    if (figure.digits_begin >= begin && figure.digits_end <= end) found.figures.push_back(id);
  }
}

bool HasOneOf(std::span<const size_t> passages, const std::set<size_t>& wanted) {
  return std::ranges::any_of(passages, [&](size_t each) { return wanted.contains(each); });
}

std::vector<FigureId> SortedFiguresOf(const Block& block) {
  std::vector<FigureId> figures;
  std::ranges::remove_copy(block.figures, std::back_inserter(figures), kNoFigure);
  std::ranges::sort(figures);
  return figures;
}

absl::StatusOr<Part> PartAt(const Report& report, const Occurrence& found) {
  const std::set passages(found.passages.begin(), found.passages.end());
  const std::set figures(found.figures.begin(), found.figures.end());
  std::vector<Part> parts;
  for (const Block& block : report.blocks) {
    Part part{&block, SortedFiguresOf(block)};
    const auto is_found = [&](FigureId id) { return figures.contains(id); };
    if (std::ranges::any_of(part.figures, is_found)) {
      std::erase_if(part.figures, std::not_fn(is_found));
    } else if (!HasOneOf(block.headings, passages)) {
      continue;
    }
    parts.push_back(std::move(part));
  }
  if (parts.size() > 1) {
    return Refusal(kAmbiguousInput, "",
                   absl::StrCat("it reaches into ", parts.size(), " tables; name one"));
  }
  const bool is_of_cells = std::ranges::all_of(found.passages, [&](size_t each) {
    return report.document.passages[each].kind == Passage::Kind::kCell;
  });
  if (!parts.empty() && (is_of_cells || parts[0].figures == found.figures)) return parts[0];
  if (found.figures.empty()) return Refusal(kInvalidValue, "", "it has no figure");
  return Part{nullptr, found.figures};
}

}  // namespace

std::vector<Occurrence> FindQuote(const Report& report, std::string_view quote) {
  std::vector<std::string> words;
  for (const std::string_view word :
       absl::StrSplit(quote, absl::ByAsciiWhitespace(), absl::SkipEmpty())) {
    words.push_back(RE2::QuoteMeta(word));
  }
  std::vector<Occurrence> all;
  const RE2 pattern(absl::StrJoin(words, R"([\s\x{A0}\x{202F}]+)"), RE2::Quiet);
  if (words.empty() || !pattern.ok()) return all;
  const std::vector<Passage>& passages = report.document.passages;
  for (size_t i = 0; i < passages.size(); ++i) {
    Work::PollSometimes();
    if (passages[i].is_program) continue;
    ForEachMatch(passages[i].text, pattern, [&](size_t begin, size_t end) {
      AddSpan(report, i, begin, end, all.emplace_back());
    });
  }
  if (!all.empty()) return all;
  ForEachMatch(report.document.source, pattern, [&](size_t begin, size_t end) {
    Occurrence& found = all.emplace_back();
    auto passage = std::ranges::partition_point(
        passages, [&](const Passage& each) { return each.offsets.back() < begin; });
    for (; passage != passages.end() && passage->offsets[0] < end; ++passage) {
      const auto at = [&](size_t offset) {
        return std::ranges::lower_bound(passage->offsets, offset) - passage->offsets.begin();
      };
      AddSpan(report, passage - passages.begin(), at(begin), at(end), found);
    }
  });
  return all;
}

std::optional<Occurrence> FindRange(const Report& report, std::string_view range) {
  std::string name(range.substr(0, range.rfind('!') + 1));
  const std::string_view cells = range.substr(name.size());
  absl::StrAppend(&name, cells, absl::StrContains(cells, ':') ? "" : absl::StrCat(":", cells));
  const std::optional<CellRange> wanted = CellRange::TakeFrom(name);
  const Document& document = report.document;
  std::optional<Occurrence> found;
  for (const Sheet& sheet : document.sheets) {
    const bool is_only = name.empty() && (document.sheets.size() == 1 || document.is_text());
    if (!wanted || (!is_only && !NamesAreAlike(name, sheet.name))) continue;
    if (!found) found.emplace();
    for (const size_t index : sheet.cells) {
      const Passage& cell = document.passages[index];
      if (wanted->Has(cell.row, cell.column)) AddSpan(report, index, 0, cell.text.size(), *found);
    }
  }
  return found;
}

absl::StatusOr<Part> PartOf(const Report& report, const v1::ReportCheck& check) {
  if (check.has_range()) {
    const std::optional<Occurrence> found = FindRange(report, check.range());
    if (found) return PartAt(report, *found);
    return Refusal(kInvalidValue, "", "it is no range of the report's, such as Sheet1!B4:M9");
  }
  std::vector<Occurrence> found = FindQuote(report, check.quote());
  if (found.size() == 1) return PartAt(report, found[0]);
  return found.empty() ? Refusal(kInvalidValue, "", "the report does not have that text")
                       : Refusal(kAmbiguousInput, "",
                                 absl::StrCat("the report has that text ", found.size(),
                                              " times; quote more of it"));
}

void NamePart(const Report& report, const Part& part, v1::ReportCheck& check) {
  const Document& document = report.document;
  const auto tries_quote = [&](const Passage& first, const Passage& last) {
    const std::string quote =
        document.source.substr(first.offsets[0], last.offsets.back() + 1 - first.offsets[0]);
    if (FindQuote(report, quote).size() == 1) check.set_quote(quote);
    return check.has_quote();
  };
  const std::vector<size_t>& headings = part.block->headings;
  const std::vector<FigureId> figures = SortedFiguresOf(*part.block);
  const Passage& first = report.PassageOf(figures[0]);
  if (first.kind != Passage::Kind::kCell) {
    if (!tries_quote(first, report.PassageOf(figures.back()))) check.set_quote(first.text);
    return;
  }
  if (headings.empty()) return check.set_range(report.RangeOf(figures));
  // A heading stays where it is when the table grows, and its text when the lines above do.
  const Passage& corner = document.passages[headings[0]];
  if (document.is_text() && tries_quote(corner, document.passages[headings.back()])) return;
  check.set_range(CellName(document.sheets[corner.sheet].name, corner.row, corner.column));
}

}  // namespace tablecheck::report
