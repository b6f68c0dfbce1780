#include "core/check/claim/cross_tab.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "core/base/names.h"
#include "core/check/compare/column_values.h"
#include "core/values/totals.h"

namespace tablecheck::query {

bool CrossTab::MayBe(std::span<const std::string> headings, const Answer& answer,
                     std::span<const size_t> positions) {
  if (positions.size() != 3 || headings.size() < 2) return false;
  const Column& measure = answer.columns[positions[2]];
  const auto names_column = [&](const std::string& heading) {
    return !MeansTotal(heading) && std::ranges::any_of(positions, [&](size_t position) {
      return NamesAreAlike(heading, answer.columns[position].name);
    });
  };
  return !measure.is_key && std::ranges::none_of(headings.subspan(1), names_column);
}

std::optional<CrossTab> CrossTab::Of(std::span<const std::string> headings, const Answer& answer,
                                     std::span<const size_t> positions) {
  if (!MayBe(headings, answer, positions)) return std::nullopt;
  const std::span<const std::string> values = headings.subspan(1);
  for (const size_t across : {1, 0}) {
    const Column& key = answer.columns[positions[across]];
    const auto is_like_key = [&](const std::string& heading) {
      return IsMoment(key.type()) && (IsMoment(Classify(heading)) || ScanPeriod(heading));
    };
    if (!NamesAreAlike(headings[0], key.name) &&
        (CountAmongValues(values, key) > 0 || std::ranges::any_of(values, is_like_key))) {
      return CrossTab{positions[1 - across], positions[across], positions[2]};
    }
  }
  return std::nullopt;
}

LaidOutClaim CrossTab::Unpivot(std::span<const std::string> headings,
                               std::span<const Column> columns, const Answer& answer,
                               const Zone& zone) const {
  const auto text_at = [&](size_t column, size_t row) -> std::optional<std::string> {
    TextStore store;
    const Cell cell = WrittenCell(columns[column], row, zone, store);
    std::string text = cell.is_null() ? "" : PrintCell(cell);
    return text.empty() ? std::nullopt : std::optional(std::move(text));
  };
  LaidOutClaim claim{{{row_key, true}, {column_key, true}, {measure}}};
  for (size_t row = 0; row < columns[0].written.size(); ++row) {
    for (uint32_t column = 1; column < columns.size(); ++column) {
      Work::PollSometimes();
      const std::string heading(absl::StripAsciiWhitespace(headings[column]));
      claim.rows.push_back({{{text_at(0, row)},
                             {heading.empty() ? std::nullopt : std::optional(heading)},
                             {text_at(column, row), column}}});
    }
  }
  claim.MarkEmptyGroups(answer);
  return claim;
}

}  // namespace tablecheck::query
