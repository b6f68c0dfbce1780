#include "core/check/ask/question.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/names.h"
#include "core/sql/syntax/parser.h"

namespace tablecheck::query {

absl::StatusOr<Question> Question::Parse(const v1::QueryQuestion& message) {
  constexpr std::string_view kSqlPath = "/question/sql";
  if (message.sql().size() > kMaxSqlBytes) {
    return Refusal(kLimitExceeded, kSqlPath,
                   absl::StrCat("a query may have at most ", kMaxSqlBytes, " bytes"));
  }
  // A syntax error would quote it, with any password.
  if (static const auto& url = *new RE2(R"(^\s*([\w+:-]+://|(host|user|dbname|password)=))");
      RE2::PartialMatch(message.sql(), url)) {
    return Refusal(kSyntaxError, kSqlPath, "expected SQL, and found the address of a database");
  }
  TC_RETURN_IF_ERROR(CheckQuestion(message, 4 * kMaxSqlBytes));
  TC_ASSIGN_OR_RETURN(Options options, Options::Read(message));
  Parser parser(message.sql(), Parser::Input::kQuery, *options.dialect, kSqlPath);
  absl::StatusOr<Query> tree = parser.ParseStatement();
  if (!tree.ok()) {
    return NamingDialects(tree.status(), *options.dialect, [&](const Dialect& other) {
      return Parser(message.sql(), Parser::Input::kQuery, other).ParseStatement().ok();
    });
  }
  Question question{std::move(options), *std::move(tree)};
  question.column_names.assign(parser.column_names().begin(), parser.column_names().end());
  question.table_names.assign(parser.table_names().begin(), parser.table_names().end());
  for (Tokens words(message.sql(), kSqlPath, false); words.Peek().kind != Token::Kind::kEnd;) {
    const Token& word = words.Next();
    if (word.kind == Token::Kind::kWord) question.bare_words.push_back(word.text);
  }
  question.takes_all_columns = parser.takes_all_columns();

  question.values.assign(message.values().begin(), message.values().end());
  question.keys.assign(message.keys().begin(), message.keys().end());
  question.any_order = message.any_order();
  question.same_columns = message.same_columns();
  if (message.has_now()) question.now = ScanMoment(message.now());
  if (question.now.has_value() == message.has_now()) return question;
  return Refusal(kInvalidValue, kQuestion.Member("now").ToPointer(),
                 "expected a timestamp like 2025-04-12 14:30:00");
}

bool Question::Ignores(std::string_view column) const {
  return std::ranges::any_of(ignored_columns,
                             [&](const std::string& each) { return NamesAreAlike(each, column); });
}

bool Question::is_plain_diff() const {
  const Select& select = tree.select;
  if (!same_columns || tree.kind != Query::Kind::kSelect || select.items.size() != 1) return false;
  const SelectItem& item = select.items[0];
  return item.value.kind == Expression::Kind::kStar && item.value.text.empty() &&
         item.excluded.empty() && item.replaced.empty() && select.from &&
         select.from->kind == FromItem::Kind::kTable && select.from->alias.columns.empty() &&
         !select.is_distinct && select.distinct_on.empty() && !select.where && !select.qualify &&
         select.grouping_sets.empty() && !select.groups_by_all && tree.with.empty() &&
         tree.order.empty() && !tree.limit && !tree.offset;
}

}  // namespace tablecheck::query
