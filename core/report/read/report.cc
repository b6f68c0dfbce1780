#include "core/report/read/report.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/report/read/blocks.h"
#include "core/report/read/scales.h"
#include "re2/re2.h"

namespace tablecheck::report {
namespace {

constexpr size_t kMaxLabelBytes = 60;

void AddProse(size_t index, Report& report) {
  const Passage& passage = report.document.passages[index];
  if (passage.is_program) return;
  if (passage.number && (!passage.number->is_year || IsLabelledCount(report.document, index))) {
    report.Add(index, *passage.number);
    return;
  }
  static const RE2 ranking(R"((?i)\b(?:top|bottom) $)");
  for (const Mention& mention : FindMentions(passage.text, report.document.decimal_comma)) {
    const bool is_title =
        passage.kind == Passage::Kind::kHeading || passage.kind == Passage::Kind::kCell;
    const size_t start = mention.begin - std::min<size_t>(mention.begin, 8);
    const bool is_label =
        mention.is_year ||
        (is_title && RE2::PartialMatch(passage.text.substr(start, mention.begin - start), ranking));
    report.Add(index, mention, is_label ? Figure::Listing::kIfClaimed : Figure::Listing::kListed);
  }
}

// Lines such as "Revenue: $1,204", one after another.
void AddLabelledValues(Report& report) {
  Block block;
  const auto close = [&] {
    if (block.figures.size() > 1) {
      block.axes[kRows].levels.emplace_back();
      block.axes[kColumns].lines.emplace_back();
      report.blocks.push_back(std::move(block));
    }
    block = {};
  };
  static const RE2 pair(R"(\s*([^:\n]+):\s+([^:\n]+?)\.?\s*)");
  for (size_t index = 0; index < report.document.passages.size(); ++index) {
    const Passage& passage = report.document.passages[index];
    if (passage.kind == Passage::Kind::kCell) continue;
    if (passage.kind != Passage::Kind::kItem || report.figures_in[index].empty()) close();
    const std::string_view text = passage.text;
    for (const FigureId id : report.figures_in[index]) {
      Figure& figure = report.figures[id];
      if (figure.listing != Figure::Listing::kListed) continue;
      const size_t near = figure.begin - std::min(figure.begin, 2 * kMaxLabelBytes);
      const size_t start = near + text.substr(near, figure.begin - near).rfind('\n') + 1;
      const std::string_view rest = text.substr(start, 4 * kMaxLabelBytes);
      std::string_view label;
      std::string_view value;
      if (!RE2::FullMatch(rest.substr(0, rest.find('\n')), pair, &label, &value) ||
          value != report.TextOf(id) || label.size() > kMaxLabelBytes || !figure.is_plain()) {
        close();
        continue;
      }
      Line line{report.RowAndColumnOf(id).first, {std::string(label)}};
      MarkTotal(line);
      if (figure.shift == 0) figure.Scale(ScaleOfHeading(label));
      block.axes[kRows].lines.push_back(std::move(line));
      block.figures.push_back(id);
    }
  }
  close();
}

}  // namespace

std::string Line::Name() const {
  std::string name;
  for (const std::string& label : labels) {
    absl::StrAppend(&name, name.empty() || label.empty() ? "" : " ", label);
  }
  return name;
}

absl::StatusOr<Report> Report::Of(Document document) {
  Report report{std::move(document)};
  const size_t passage_count = report.document.passages.size();
  report.figures_in.resize(passage_count);
  std::vector<bool> is_taken(passage_count);
  for (const Sheet& sheet : report.document.sheets) {
    for (const Region& region : RegionsOf(report.document, sheet)) {
      AddBlock(sheet, region, report, is_taken);
    }
  }
  for (size_t index = 0; index < passage_count; ++index) {
    if (!is_taken[index]) AddProse(index, report);
  }
  AddLabelledValues(report);
  return report;
}

FigureId Report::Add(size_t passage, const Mention& mention, Figure::Listing listing) {
  if (figures.size() == kMaxFigures) {
    throw Work::Refused(Refusal(
        kLimitExceeded, "",
        absl::StrCat("a report may have at most ", kMaxFigures,
                     " figures; name a sheet of data as a table, or check it as a query's claim")));
  }
  const Passage& cell = document.passages[passage];
  Figure& figure =
      figures.emplace_back(mention, passage, cell.is_hidden ? Figure::Listing::kUnlisted : listing);
  // A format that drops thousands and does not say so leaves that to a heading.
  if (cell.shift.value_or(0) < 0 && figure.shift == 0) figure.Scale(-*cell.shift);
  // A spreadsheet shows zeros for the digits that it does not keep.
  constexpr int kStoredDigits = 15;
  while (cell.shift && figure.is_plain() && figure.number.Digits() >= PowerOfTen(kStoredDigits)) {
    --*figure.number.places;
  }
  figure.stored_shift = figure.shift + cell.shift.value_or(0);
  return figures_in[passage].emplace_back(figures.size() - 1);
}

std::string_view Report::TextOf(FigureId id) const {
  const Figure& figure = figures[id];
  return std::string_view(PassageOf(id).text).substr(figure.begin, figure.end - figure.begin);
}

std::pair<int, int> Report::RowAndColumnOf(FigureId id) const {
  const Passage& passage = PassageOf(id);
  if (!document.is_text()) return {passage.row, passage.column};
  return document.LineAndCharacterAt(passage.offsets[figures[id].begin]);
}

std::string Report::PlaceOf(FigureId id) const {
  const auto [row, column] = RowAndColumnOf(id);
  return document.is_text() ? absl::StrCat(row, ":", column) : RangeOf({&id, 1});
}

std::string Report::PlaceOf(std::span<const FigureId> some) const {
  if (some.size() == 1) return PlaceOf(some[0]);
  if (!document.is_text()) return RangeOf(some);
  std::vector<int> lines;
  for (const FigureId id : some) lines.push_back(RowAndColumnOf(id).first);
  const auto [first, last] = std::ranges::minmax(lines);
  return first == last ? absl::StrCat("line ", first) : absl::StrCat("lines ", first, " to ", last);
}

std::string Report::RangeOf(std::span<const FigureId> some) const {
  CellRange range{INT32_MAX, INT32_MAX, 0, 0};
  for (const FigureId id : some) {
    const Passage& cell = PassageOf(id);
    range = {std::min(range.first_row, cell.row), std::min(range.first_column, cell.column),
             std::max(range.last_row, cell.row), std::max(range.last_column, cell.column)};
  }
  const std::string first =
      CellName(document.sheets[PassageOf(some[0]).sheet].name, range.first_row, range.first_column);
  const std::string last = CellName("", range.last_row, range.last_column);
  const bool is_one = range.first_row == range.last_row && range.first_column == range.last_column;
  return is_one ? first : absl::StrCat(first, ":", last);
}

}  // namespace tablecheck::report
