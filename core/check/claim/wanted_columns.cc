#include "core/check/claim/wanted_columns.h"

#include <algorithm>

namespace tablecheck::query {

WantedColumns::WantedColumns(const Question& question, const Answer& answer) {
  for (size_t i = 0; i < answer.columns.size(); ++i) {
    if (question.Ignores(answer.columns[i].name)) continue;
    names.push_back(answer.columns[i].name);
    positions.push_back(i);
  }
}

absl::Status WantedColumns::CheckIgnored(const Question& question, const Answer& answer,
                                         std::span<const std::string> claimed) const {
  const std::string path = kQuestion.Member("ignore").ToPointer();
  if (names.empty()) return Refusal(kInvalidValue, path, "no column is left to check");
  for (const std::string& ignored : question.ignored_columns) {
    const auto is_it = [&](const std::string& name) { return NamesAreAlike(name, ignored); };
    if (std::ranges::none_of(claimed, is_it) &&
        std::ranges::none_of(answer.unread_columns, is_it) &&
        std::ranges::none_of(answer.columns, is_it, &Column::name)) {
      return Refusal(kUnknownColumn, path, "there is no column " + Quote(ignored));
    }
  }
  return absl::OkStatus();
}

}  // namespace tablecheck::query
