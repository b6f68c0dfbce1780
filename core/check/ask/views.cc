#include "core/check/ask/views.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "core/sql/syntax/parser.h"

namespace tablecheck::query {

absl::Status AddViews(Views views, Question& question) {
  std::vector<Query::Named>& with = question.tree.with;
  for (const v1::ReportView* view : views | std::views::reverse) {
    const auto is_it = [&](const std::string& name) { return NamesAreAlike(name, view->name()); };
    if (std::ranges::none_of(question.table_names, is_it)) continue;
    if (view->sql().size() > Question::kMaxSqlBytes) {
      return Refusal(kLimitExceeded, "",
                     absl::StrCat("a view may have at most ", Question::kMaxSqlBytes, " bytes"));
    }
    Parser parser(view->sql(), Parser::Input::kQuery, *question.dialect);
    absl::StatusOr<Query> tree = parser.ParseStatement();
    TC_RETURN_IF_ERROR(Within("the view " + Quote(view->name()), tree.status()));
    with.insert(with.begin(), {{view->name()}, std::make_shared<Query>(*std::move(tree))});
    std::ranges::copy(parser.column_names(), std::back_inserter(question.column_names));
    std::ranges::copy(parser.table_names(), std::back_inserter(question.table_names));
    question.takes_all_columns |= parser.takes_all_columns();
  }
  return absl::OkStatus();
}

}  // namespace tablecheck::query
