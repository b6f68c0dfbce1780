#include "core/report/read/blocks.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/report/read/scales.h"
#include "re2/re2.h"

namespace tablecheck::report {
namespace {

constexpr size_t kMaxBlockCells = 1 << 20;
constexpr size_t kMaxLevels = 6;
constexpr size_t kMaxHeadingBytes = 200;

const Passage* CellAt(const CellRow& row, int column) {
  const auto found = std::ranges::lower_bound(row, column, {}, &Passage::column);
  return found != row.end() && (*found)->column == column ? *found : nullptr;
}

std::string LabelOf(const Passage* cell) {
  if (cell == nullptr) return "";
  return absl::StrReplaceAll(Shorten(cell->text, kMaxHeadingBytes), {{"\r", ""}, {"\n", " "}});
}

// Numbers such as 1, 2, 3, 4 or 4, 6, 8.
bool AreRisingWholes(std::span<const Passage* const> cells) {
  const auto is_whole = [](const Passage* cell) {
    return cell->number && cell->number->is_bare_whole;
  };
  const auto value = [](const Passage* cell) { return cell->number->number.value; };
  return std::ranges::all_of(cells, is_whole) &&
         std::ranges::adjacent_find(cells, std::greater_equal(), value) == cells.end();
}

// A blank outer label is the one before it, and "East Total" is a total of the label "East".
void CompleteLabels(Axis& axis) {
  for (size_t i = 0; i < axis.lines.size(); ++i) {
    Line& line = axis.lines[i];
    MarkTotal(line);
    for (size_t level = 0; level + 1 < line.labels.size() && i > 0; ++level) {
      const Line& last = axis.lines[i - 1];
      if (last.total_from <= level && last.is_total() && last.total_label == TotalLabel::kPlain) {
        break;
      }
      const std::string& outer = last.labels[level];
      const bool is_subtotal =
          line.total_from == level && !outer.empty() && line.labels[level] != outer &&
          (absl::StrContains(line.labels[level], outer) ||
           absl::StartsWithIgnoreCase(absl::StrReplaceAll(line.labels[level], {{"-", ""}}),
                                      "subtotal"));
      if (is_subtotal) {
        line.labels[level] = outer;
        line.labels[level + 1] = "Total";
        line.total_from = level + 1;
        line.total_label = TotalLabel::kPlain;
      }
      if (!line.labels[level].empty()) break;
      line.labels[level] = outer;
    }
  }
}

class BlockReader {
 public:
  BlockReader(const Sheet& sheet, const Region& region, Report& report, std::vector<bool>& is_taken)
      : sheet_(sheet), region_(region), report_(report), is_taken_(is_taken) {}

  void Run() && {
    FindBody();
    if (body_ == end_) return;
    SortColumns();
    if (value_columns_.empty() || (end_ - body_) * value_columns_.size() > kMaxBlockCells) return;
    ReadHeadings();
    ReadRows();
    ReadCaption();
    ApplyScales(block_, report_);
    report_.blocks.push_back(std::move(block_));
  }

 private:
  size_t IndexOf(const Passage& cell) const { return &cell - report_.document.passages.data(); }
  size_t Take(const Passage& cell) {
    is_taken_[IndexOf(cell)] = true;
    return IndexOf(cell);
  }
  void TakeLabel(const Passage& cell, Axis::Level& level, bool is_sure) {
    const size_t index = Take(cell);
    if (is_sure || !cell.number) return;
    level.doubtful_labels.push_back(report_.Add(index, *cell.number, Figure::Listing::kUnlessKey));
  }

  // A column of words may be one of remarks, and not of labels.
  void DoubtNumbersIn(const Passage& cell, Axis::Level& level) {
    for (const Mention& mention : FindMentions(cell.text, report_.document.decimal_comma)) {
      if (mention.is_year || (mention.is_bare_whole && mention.end - mention.begin <= 2)) continue;
      level.doubtful_labels.push_back(
          report_.Add(IndexOf(cell), mention, Figure::Listing::kUnlessKey));
    }
  }

  static bool HasYears(const CellRow& row) {
    return std::any_of(row.begin() + 1, row.end(),
                       [](const Passage* cell) { return LookOf(*cell) == Look::kYear; });
  }

  // Whether headings above it leave it only to be a row of counts that look like years.
  bool IsUnderHeadings(size_t row) const {
    return row > 0 && region_[row - 1].size() >= region_[row].size() &&
           region_[row - 1][0]->column == region_[row][0]->column && !HasYears(region_[row - 1]);
  }

  void FindBody() {
    end_ = region_.size();
    if (report_.document.is_text()) {
      const auto is_header = [&] {
        return region_.size() == 1 || region_[1][0]->row > region_[0][0]->row + 1;
      };
      body_ = !region_.empty() && is_header() ? 1 : 0;
      return;
    }
    while (body_ < end_ && MayBeHeadings(region_[body_]) &&
           !(HasYears(region_[body_]) && IsUnderHeadings(body_))) {
      ++body_;
    }
    while (end_ > body_ && !HasValues(region_[end_ - 1]) && !HasYears(region_[end_ - 1])) --end_;
    if (end_ - body_ < 3 || IsUnderHeadings(body_)) return;
    std::span<const Passage* const> first = region_[body_];
    const bool has_corner = !first[0]->number;
    if (has_corner) first = first.subspan(1);
    if (!first.empty() && MeansTotal(first.back()->text)) first = first.first(first.size() - 1);
    const bool lacks_label = !has_corner && first[0]->column > region_[body_ + 1][0]->column;
    const auto is_short = [](const Passage* cell) { return cell->text.size() <= 2; };
    if ((lacks_label || (has_corner && first.size() > 2)) && AreRisingWholes(first) &&
        std::ranges::all_of(first, is_short)) {
      ++body_;
    }
  }

  std::string HeadingAbove(int column) const {
    return body_ > 0 ? LabelOf(CellAt(region_[body_ - 1], column)) : "";
  }

  // None unless its numbers are labels, and otherwise whether that is sure.
  std::optional<bool> AreLabels(int column, std::span<const Passage* const> numbers) const {
    static const RE2 period(R"((?i)\b(?:years?|yr|fy|season|period|cohort|jahr|année|año)\b)");
    static const RE2 name(
        R"((?i)(?:\b|_)(?:id|code|no|key|rank|month|quarter|week|day|hour)$|^#$)");
    const std::string heading = HeadingAbove(column);
    if (std::ranges::all_of(numbers, [](const Passage* cell) { return cell->number->is_year; })) {
      if (label_columns_.empty() || RE2::PartialMatch(heading, period)) return true;
      if (heading.empty()) return false;
    }
    const bool rises = AreRisingWholes(numbers) && numbers.size() > 1;
    if (rises && label_columns_.empty() &&
        numbers.back()->text ==
            absl::StrCat(numbers.size() - (heading.empty() && numbers[0]->text == "0" ? 1 : 0)) &&
        numbers[0]->text <= "1") {
      return true;
    }
    const bool are_whole = std::ranges::all_of(
        numbers, [](const Passage* cell) { return cell->number->is_bare_whole; });
    if (are_whole && RE2::PartialMatch(heading, name)) return false;
    return are_whole && label_columns_.empty() && numbers.size() > 1 ? std::optional(false)
                                                                     : std::nullopt;
  }

  void SortColumns() {
    std::map<int, std::vector<const Passage*>> numbers;
    std::map<int, size_t> word_counts;
    for (size_t row = body_; row < end_; ++row) {
      const bool has_numbers = HasValues(region_[row]) || HasYears(region_[row]);
      for (const Passage* cell : region_[row]) {
        if (cell->number) numbers[cell->column].push_back(cell);
        word_counts[cell->column] += has_numbers && LookOf(*cell) == Look::kWords ? 1 : 0;
      }
    }
    for (const auto& [column, word_count] : word_counts) {
      const auto own = numbers.find(column);
      const bool is_words = own == numbers.end() || word_count > own->second.size();
      const bool may_label = value_columns_.empty() && label_columns_.size() < kMaxLevels &&
                             numbers.upper_bound(column) != numbers.end();
      const std::optional<bool> is_label =
          !may_label ? std::nullopt
                     : (is_words ? std::optional(false) : AreLabels(column, own->second));
      if (is_label) {
        label_columns_.emplace_back(column, *is_label);
      } else if (own != numbers.end()) {
        value_columns_.push_back(column);
      }
    }
  }

  // An outer heading reaches as far as it is merged, or else up to the next.
  const Passage* HeadingOver(const CellRow& row, int column, bool is_outer) const {
    auto found = std::ranges::upper_bound(row, column, {}, &Passage::column);
    if (found == row.begin()) return nullptr;
    const Passage* const cell = *--found;
    if (cell->column == column) return cell;
    if (cell->column < value_columns_[0]) return nullptr;
    const auto merged = merged_ends_.find({cell->row, cell->column});
    if (merged != merged_ends_.end()) return column <= merged->second ? cell : nullptr;
    return is_outer && merged_ends_.empty() && !MeansTotal(cell->text) ? cell : nullptr;
  }

  void ReadHeadings() {
    Axis& axis = block_.axes[kColumns];
    for (const int column : value_columns_) axis.lines.push_back({column});
    std::vector<const CellRow*> rows;
    for (size_t row = body_; row-- > 0 && rows.size() < kMaxLevels;) {
      const CellRow& cells = region_[row];
      const bool stands_apart =
          !rows.empty() && cells.size() == 2 && cells[0]->row + 1 < (*rows[0])[0]->row;
      if (stands_apart && LookOf(*cells[1]) == Look::kYear &&
          IsLabelledCount(report_.document, IndexOf(*cells[1]))) {
        break;
      }
      if (cells.back()->column >= value_columns_[0]) rows.insert(rows.begin(), &region_[row]);
    }
    for (const CellRange& range : rows.empty() ? std::span<const CellRange>() : sheet_.merged) {
      if (range.first_row >= (*rows[0])[0]->row && range.first_row <= (*rows.back())[0]->row) {
        merged_ends_[{range.first_row, range.first_column}] = range.last_column;
      }
    }
    for (const CellRow* row : rows) {
      const bool is_outer = row != rows.back();
      std::vector<const Passage*> cells;
      cells.reserve(value_columns_.size());
      for (const int column : value_columns_) cells.push_back(HeadingOver(*row, column, is_outer));
      // One text over all of the columns is a title.
      if (is_outer && cells[0] != nullptr &&
          std::ranges::count(cells, cells[0]) == std::ssize(cells) && !cells[0]->number) {
        continue;
      }
      Axis::Level& level = axis.levels.emplace_back();
      for (const Passage* cell : *row) {
        const bool is_sure = LookOf(*cell) == Look::kYear &&
                             (report_.document.is_text() || row->size() > 2 || is_outer);
        TakeLabel(*cell, level, is_sure);
        block_.headings.push_back(IndexOf(*cell));
      }
      for (size_t i = 0; i < cells.size(); ++i) axis.lines[i].labels.push_back(LabelOf(cells[i]));
    }
    for (Line& line : axis.lines) {
      MarkTotal(line);
      if (line.total_from == 0 && line.labels.size() > 1 &&
          line.total_label != TotalLabel::kPlain && &line != axis.lines.data() &&
          absl::StrContains(line.labels[0], (&line)[-1].labels[0])) {
        line.labels[1] = std::exchange(line.labels[0], (&line)[-1].labels[0]);
        line.total_from = 1;
      }
    }
  }

  void ReadRows() {
    Axis& axis = block_.axes[kRows];
    for (const auto& [column, is_sure] : label_columns_) {
      axis.levels.push_back({HeadingAbove(column)});
    }
    std::vector<std::string> sections;
    std::vector<int> indents;
    std::string section;
    for (size_t i = body_ - (body_ > 0 && IsSection(region_[body_ - 1]) ? 1 : 0); i < end_; ++i) {
      const CellRow& row = region_[i];
      if (IsSection(row)) {
        section = LabelOf(row[0]);
        if (i >= body_) Take(*row[0]);
        continue;
      }
      Line& line = axis.lines.emplace_back(row[0]->row);
      line.follows_gap =
          i > body_ && (IsSection(region_[i - 1]) || (line.position > region_[i - 1][0]->row + 1));
      for (size_t level = 0; level < label_columns_.size(); ++level) {
        const Passage* const cell = CellAt(row, label_columns_[level].first);
        line.labels.push_back(LabelOf(cell));
        if (cell == nullptr) continue;
        TakeLabel(*cell, axis.levels[level],
                  label_columns_[level].second || LookOf(*cell) == Look::kYear);
        if (level > 0 && !cell->number) DoubtNumbersIn(*cell, axis.levels[level]);
      }
      for (const int column : value_columns_) {
        const Passage* const cell = CellAt(row, column);
        const bool has_number = cell != nullptr && cell->number;
        static const RE2 nil(R"(\p{Sc}? ?[-–—]+|\(X\))");
        const bool is_nil = cell != nullptr && RE2::FullMatch(cell->text, nil);
        block_.has_dashes |= is_nil;
        if (cell != nullptr && !has_number && !is_nil) {
          block_.withheld.emplace(axis.lines.size() - 1,
                                  block_.figures.size() % value_columns_.size());
        }
        block_.figures.push_back(has_number ? report_.Add(Take(*cell), *cell->number) : kNoFigure);
      }
      sections.push_back(section);
      indents.push_back(row[0]->indent);
    }
    if (axis.levels.size() == 1) Unfold(sections, indents);
    CompleteLabels(axis);
  }

  bool IsSection(const CellRow& row) const {
    return row.size() == 1 && !label_columns_.empty() && row[0]->column < value_columns_[0] &&
           LookOf(*row[0]) != Look::kValue;
  }

  // One column may hold two levels: the outer on rows of its own, or less far indented.
  void Unfold(std::span<const std::string> sections, std::span<const int> indents) {
    Axis& axis = block_.axes[kRows];
    std::map<std::string, int> counts;
    for (const Line& line : axis.lines) ++counts[line.labels[0]];
    const bool has_sections = std::set(sections.begin(), sections.end()).size() > 1;
    const bool has_indents =
        std::set(indents.begin(), indents.end()).size() == 2 && indents[0] < indents[1];
    if (!has_sections && !has_indents) return;
    axis.levels.insert(axis.levels.begin(), Axis::Level());
    std::string outer;
    for (size_t i = 0; i < axis.lines.size(); ++i) {
      std::vector<std::string>& labels = axis.lines[i].labels;
      const bool is_last_total = i + 1 == axis.lines.size() && MeansTotal(labels[0]) &&
                                 (counts[labels[0]] == 1 || has_indents);
      if (is_last_total) {
        labels.emplace_back();
      } else if (has_sections) {
        const bool is_own_total = TotalLabelOf(labels[0]) >= TotalLabel::kWord &&
                                  !sections[i].empty() && absl::StrContains(labels[0], sections[i]);
        labels = {sections[i], is_own_total ? "Total" : labels[0]};
      } else if (indents[i] == indents[0]) {
        outer = labels[0];
        const bool has_parts = i + 1 < indents.size() && indents[i + 1] > indents[i];
        labels.emplace_back(has_parts ? "All" : "");
      } else {
        labels.insert(labels.begin(), outer);
      }
    }
  }

  void ReadCaption() {
    const auto add = [&](const Passage& passage) {
      if (block_.caption.size() > 8 * kMaxHeadingBytes) return;
      absl::StrAppend(&block_.caption, block_.caption.empty() ? "" : "\n", LabelOf(&passage));
    };
    for (const CellRow& row : region_) {
      for (const Passage* cell : row) {
        const bool is_outside =
            cell->row < region_[body_][0]->row || cell->row > region_[end_ - 1][0]->row;
        if (is_outside && !is_taken_[IndexOf(*cell)]) add(*cell);
      }
    }
    // What leads up to a table of a text, from its heading on.
    const std::vector<Passage>& passages = report_.document.passages;
    const size_t first = sheet_.cells[0];
    for (size_t back = 1; report_.document.is_text() && back <= std::min<size_t>(first, 2);
         ++back) {
      const size_t i = first - back;
      if (passages[i].kind == Passage::Kind::kCell) break;
      add(passages[i]);
      if (passages[i].kind == Passage::Kind::kHeading) break;
    }
  }

  const Sheet& sheet_;
  const Region& region_;
  Report& report_;
  std::vector<bool>& is_taken_;
  size_t body_ = 0;  // The region's rows from here to `end_` have its figures.
  size_t end_ = 0;
  std::vector<std::pair<int, bool>>
      label_columns_;  // With whether their numbers surely are labels.
  std::vector<int> value_columns_;
  std::map<std::pair<int, int>, int> merged_ends_;  // The last column of each merged heading.
  Block block_;
};

}  // namespace

void AddBlock(const Sheet& sheet, const Region& region, Report& report,
              std::vector<bool>& is_taken) {
  BlockReader(sheet, region, report, is_taken).Run();
}

void MarkTotal(Line& line) {
  for (size_t level = 0; level < line.labels.size(); ++level) {
    // The mark of a footnote may cling to it, as in "Total1".
    std::string_view label = line.labels[level];
    const size_t end = label.find_last_not_of("0123456789\\ ") + 1;
    if (std::ranges::count_if(label.substr(end), absl::ascii_isdigit) < 4) {
      label = label.substr(0, end);
    }
    const TotalLabel found = MeansTotal(label) ? TotalLabel::kPlain : TotalLabelOf(label);
    if (found <= line.total_label || found == TotalLabel::kHint) continue;
    line.total_from = level;
    line.total_label = found;
  }
}

}  // namespace tablecheck::report
