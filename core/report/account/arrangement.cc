#include "core/report/account/arrangement.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "core/base/names.h"
#include "core/values/spellings.h"
#include "re2/re2.h"

namespace tablecheck::report {
namespace {

bool MayMeanNull(std::string_view label) {
  static const RE2 word(
      R"((?i)\(?(?:blank|empty|none|null|missing|unknown|not set|unspecified)\)?)");
  return label.empty() || IsMissingMark(label) || RE2::FullMatch(label, word);
}

// What one line of an axis gives to the group and to the series of its figures.
struct LineRole {
  std::vector<Label> labels;  // For each key of that axis.
  size_t series = 0;
  std::string name;
  bool is_left_out = false;
};

Label LabelAt(const Axis& axis, size_t index, size_t level, bool is_value) {
  const Line& line = axis.lines[index];
  const std::string& text = line.labels[level];
  if (is_value) return {Label::Kind::kValue, text};
  const bool is_outermost =
      index == 0 || std::ranges::all_of(std::span(axis.lines).subspan(index), &Line::is_total);
  const bool is_sure = line.total_label == TotalLabel::kPlain || is_outermost || level > 0;
  if (MeansTotal(text) ||
      (line.is_total() && is_sure && (line.total_from == level || text.empty()))) {
    return {Label::Kind::kTotal};
  }
  return MayMeanNull(text) ? Label{Label::Kind::kNull} : Label{Label::Kind::kValue, text};
}

bool HasTotal(std::span<const Label> labels) {
  return std::ranges::count(labels, Label::Kind::kTotal, &Label::kind) > 0;
}

std::vector<LineRole> RolesOf(const Block& block, size_t which, std::span<const LevelAt> keys,
                              Arrangement::IsValue is_value) {
  const Axis& axis = block.axes[which];
  std::vector<LineRole> roles(axis.lines.size());
  std::set<std::vector<Label>> seen;
  bool is_unique = true;
  for (size_t i = 0; i < roles.size(); ++i) {
    Work::PollSometimes();
    Line rest = axis.lines[i];
    for (size_t key = 0; key < keys.size(); ++key) {
      if (keys[key].axis != which) continue;
      const std::string text = std::exchange(rest.labels[keys[key].level], "");
      const bool is_doubtful = rest.is_total() || MayMeanNull(text) || MeansTotal(text);
      roles[i].labels.push_back(
          LabelAt(axis, i, keys[key].level, !is_doubtful || is_value(key, text)));
    }
    roles[i].name = rest.Name();
    is_unique &= HasTotal(roles[i].labels) || seen.insert(roles[i].labels).second;
  }
  const bool has_keys = std::ranges::count(keys, which, &LevelAt::axis) > 0;
  std::map<std::string, size_t> series;
  std::map<std::pair<std::vector<Label>, size_t>, LineRole*> totals;
  for (size_t i = 0; LineRole& role : roles) {
    // Where the keys alone tell the lines apart, other labels only describe them.
    if (has_keys && is_unique) role.name.clear();
    role.series = has_keys ? series.try_emplace(role.name, series.size()).first->second : i;
    if (HasTotal(role.labels)) {
      // Of several totals with one key, all but the last are of groups that the keys do not make.
      LineRole*& earlier = totals[{role.labels, role.series}];
      const Line& line = axis.lines[i];
      // But what is added under a total, as "Total orders" may be, is another thing.
      const bool is_appended = earlier != nullptr && HasTotal(roles[i - 1].labels) &&
                               axis.levels.size() == 1 && line.total_label != TotalLabel::kPlain;
      if (earlier != nullptr && !is_appended) earlier->is_left_out = true;
      if (!is_appended) earlier = &role;
      role.is_left_out = is_unique && line.total_from > 0 && !line.labels[0].empty() &&
                         role.labels[0].kind == Label::Kind::kTotal && which == kRows &&
                         std::ranges::count(keys, LevelAt{which, 0}) == 0;
      role.is_left_out |= is_appended;
    }
    ++i;
  }
  return roles;
}

}  // namespace

std::vector<LevelAt> LevelsOf(const Block& block) {
  std::vector<LevelAt> levels;
  for (const size_t axis : {kRows, kColumns}) {
    for (size_t level = 0; level < block.axes[axis].levels.size(); ++level) {
      levels.push_back({axis, level});
    }
  }
  return levels;
}

std::vector<std::string> LabelsOf(const Block& block, LevelAt at) {
  std::set<std::string> labels;
  const Axis& axis = block.axes[at.axis];
  for (size_t i = 0; i < axis.lines.size(); ++i) {
    const Label label = LabelAt(axis, i, at.level, /*is_value=*/false);
    if (label.kind == Label::Kind::kValue) labels.insert(label.text);
  }
  return {labels.begin(), labels.end()};
}

Arrangement Arrangement::Of(const Block& block, std::span<const LevelAt> keys, IsValue is_value,
                            std::span<const FigureId> wanted) {
  const std::array roles = {RolesOf(block, kRows, keys, is_value),
                            RolesOf(block, kColumns, keys, is_value)};
  Arrangement made;
  std::map<std::pair<size_t, size_t>, size_t> series_numbers;
  std::multimap<std::vector<Label>, size_t> group_numbers;
  std::set<std::string> names;
  for (size_t row = 0; row < roles[kRows].size(); ++row) {
    for (size_t column = 0; column < roles[kColumns].size(); ++column) {
      const FigureId id = block.At(kRows, row, column);
      const std::array own = {&roles[kRows][row], &roles[kColumns][column]};
      if (own[0]->is_left_out || own[1]->is_left_out || !std::ranges::binary_search(wanted, id)) {
        continue;
      }
      Work::PollSometimes();
      const auto [series, is_new] =
          series_numbers.try_emplace({own[0]->series, own[1]->series}, made.series.size());
      if (is_new) {
        // The heading over a lone column of values adds nothing to their labels.
        const bool says_more = own[0]->name.empty() || roles[kColumns].size() > 1;
        std::string name = Line{0, {own[0]->name, says_more ? own[1]->name : ""}}.Name();
        if (name.empty()) name = "value";
        if (names.contains(PlainName(name))) absl::StrAppend(&name, " ", made.series.size() + 1);
        names.insert(PlainName(made.series.emplace_back(std::move(name))));
        made.figures.emplace_back();
      }
      std::vector<Label> labels;
      for (std::array<size_t, 2> next{}; const LevelAt key : keys) {
        labels.push_back(own[key.axis]->labels[next[key.axis]++]);
      }
      std::vector<FigureId>& figures = made.figures[series->second];
      figures.resize(made.groups.size(), kNoFigure);
      const auto [first, end] = group_numbers.equal_range(labels);
      // A label that comes twice makes a second group, which no result will have.
      auto group = first == end || figures[std::prev(end)->second] != kNoFigure
                       ? group_numbers.end()
                       : std::prev(end);
      if (group == group_numbers.end()) {
        group = group_numbers.emplace(labels, made.groups.size());
        made.groups.push_back(std::move(labels));
        figures.push_back(kNoFigure);
      }
      figures[group->second] = id;
    }
  }
  for (std::vector<FigureId>& figures : made.figures) figures.resize(made.groups.size(), kNoFigure);
  return made;
}

bool Arrangement::IsTotal(size_t group) const { return HasTotal(groups[group]); }

}  // namespace tablecheck::report
