#include "core/report/read/regions.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "core/values/spellings.h"
#include "core/values/totals.h"
#include "re2/re2.h"

namespace tablecheck::report {
namespace {

constexpr int kMaxCutDepth = 8;

bool IsFigureRow(const CellRow& row) { return !MayBeHeadings(row); }

// At each empty column that labels follow.
std::vector<Region> CutBetweenColumns(const Region& region) {
  struct Tally {
    int labels = 0;
    int values = 0;
  };
  std::map<int, Tally> columns;
  for (const CellRow& row : region) {
    for (size_t i = 0; i < row.size(); ++i) {
      Tally& tally = columns[row[i]->column];
      const Look look = LookOf(*row[i]);
      if (look == Look::kValue) ++tally.values;
      const bool leads_value = i + 1 < row.size() && HasValues({row[i + 1], row.back()});
      if (look != Look::kValue && look != Look::kMark && leads_value) ++tally.labels;
    }
  }
  std::vector<int> starts;
  bool has_values = false;
  for (const auto& [column, tally] : columns) {
    const auto next = columns.find(column + 1);
    const bool ranks_labels = next != columns.end() && next->second.labels > next->second.values;
    if (has_values && !columns.contains(column - 1) &&
        (tally.labels > tally.values || ranks_labels)) {
      starts.push_back(column);
      has_values = false;
    }
    has_values |= tally.values > tally.labels;
  }
  std::vector<Region> parts(starts.size() + 1);
  for (const CellRow& row : region) {
    for (const Passage* cell : row) {
      Region& part = parts[std::ranges::upper_bound(starts, cell->column) - starts.begin()];
      if (part.empty() || part.back()[0]->row != cell->row) part.emplace_back();
      part.back().push_back(cell);
    }
  }
  return parts;
}

// What the rows of one table have been like so far.
struct Outline {
  void Add(const CellRow& row) {
    size_t count = 0;
    for (const Passage* cell : row) {
      if (LookOf(*cell) != Look::kValue) continue;
      value_columns.insert(cell->column);
      ++count;
    }
    width = std::max(width, count);
    label_column = std::min(label_column, row[0]->column);
    has_ended = ++row_count > 2 && TotalLabelOf(row[0]->text) == TotalLabel::kPlain &&
                !absl::StrContainsIgnoreCase(row[0]->text, "sub");
  }
  size_t CountHeadings(const CellRow& row) const {
    return std::ranges::count_if(row, [&](const Passage* cell) {
      return cell->column >= *value_columns.begin() && LookOf(*cell) != Look::kMark;
    });
  }
  bool IsUnlike(const Outline& next) const {
    return (next.width == 1 && width > 1) || next.width > width + 1 ||
           next.label_column < label_column ||
           *next.value_columns.begin() > *value_columns.rbegin();
  }

  std::set<int> value_columns;
  size_t width = 0;
  int label_column = INT32_MAX;
  int row_count = 0;
  bool has_ended = false;
};

std::vector<Region> CutBetweenRows(const Region& region, bool needs_gap) {
  const auto follows_gap = [&](size_t i) { return region[i][0]->row > region[i - 1][0]->row + 1; };
  std::vector<Region> parts(1);
  Outline outline;
  for (size_t i = 0; i < region.size();) {
    size_t body = i;
    while (body < region.size() && !IsFigureRow(region[body])) ++body;
    size_t end = std::min(body + 1, region.size());
    while (end < region.size() && IsFigureRow(region[end]) && !follows_gap(end)) ++end;
    Outline next;
    for (size_t row = body; row < end; ++row) next.Add(region[row]);
    size_t cut = end;
    if (outline.row_count > 0 && body < region.size()) {
      size_t gap = i;
      while (gap <= body && !follows_gap(gap)) ++gap;
      size_t headings = 0;
      for (size_t row = needs_gap ? gap : i; row < body; ++row) {
        headings = std::max(headings, outline.CountHeadings(region[row]));
      }
      const bool is_new = headings > 0 || outline.IsUnlike(next) || outline.has_ended;
      if (needs_gap && gap <= body && is_new) cut = gap;
      if (!needs_gap && headings >= std::min(outline.width, next.width)) cut = i;
    }
    for (; i < end; ++i) {
      if (i == cut) {
        parts.emplace_back();
        outline = {};
      }
      parts.back().push_back(region[i]);
      if (i >= body) outline.Add(region[i]);
    }
  }
  return parts;
}

void Cut(Region region, int depth, std::vector<Region>& all) {
  Work::Poll();
  std::vector<Region> parts = CutBetweenColumns(region);
  if (parts.size() == 1) parts = CutBetweenRows(region, /*needs_gap=*/true);
  if (parts.size() == 1) parts = CutBetweenRows(region, /*needs_gap=*/false);
  if (parts.size() == 1 || depth == kMaxCutDepth) return all.push_back(std::move(region));
  for (Region& part : parts) Cut(std::move(part), depth + 1, all);
}

}  // namespace

Look LookOf(const Passage& cell) {
  if (cell.number) return cell.number->is_year ? Look::kYear : Look::kValue;
  static const RE2 mark(R"(\(?(?:[XZDSB]|NA|NS)\)|\p{Sc}? ?[-–—.…:*]+|[xXF])");
  return cell.text.size() <= 12 && (IsMissingMark(cell.text) || RE2::FullMatch(cell.text, mark))
             ? Look::kMark
             : Look::kWords;
}

bool HasValues(const CellRow& row) {
  return std::ranges::any_of(row,
                             [](const Passage* cell) { return LookOf(*cell) == Look::kValue; });
}

bool MayBeHeadings(const CellRow& row) {
  // A year with the mark of a footnote, such as 20161, may stand among them.
  const auto count = [&](Look look) {
    return std::ranges::count(row, look, [](const Passage* cell) { return LookOf(*cell); });
  };
  const auto is_marked_year = [](const Passage* cell) {
    return cell->text.size() == 5 && cell->number && cell->number->is_bare_whole &&
           cell->text.starts_with("20");
  };
  const auto marked = std::ranges::count_if(row, is_marked_year);
  return count(Look::kValue) == 0 || (count(Look::kValue) == marked && count(Look::kYear) > marked);
}

bool IsLabelledCount(const Document& document, size_t index) {
  const Passage& cell = document.passages[index];
  const Passage& label = document.passages[index - std::min<size_t>(index, 1)];
  if (label.number || label.sheet != cell.sheet || label.row != cell.row) return false;
  const std::vector<Mention> found =
      FindMentions(absl::StrCat(label.text, ": ", cell.text), document.decimal_comma);
  return !found.empty() && !found.back().is_year;
}

std::vector<Region> RegionsOf(const Document& document, const Sheet& sheet) {
  Region whole;
  for (const size_t index : sheet.cells) {
    const Passage& cell = document.passages[index];
    if (whole.empty() || whole.back()[0]->row != cell.row) whole.emplace_back();
    whole.back().push_back(&cell);
  }
  if (document.is_text() || whole.empty()) return {whole};
  std::vector<Region> all;
  Cut(std::move(whole), 0, all);
  return all;
}

}  // namespace tablecheck::report
