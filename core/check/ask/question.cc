#include "core/check/ask/question.h"

#include "absl/strings/str_cat.h"
#include "core/sql/syntax/parser.h"

namespace tablecheck::query {

absl::StatusOr<Question> Question::Parse(const v1::QueryQuestion& message) {
  constexpr std::string_view kSqlPath = "/question/sql";
  if (message.sql().size() > kMaxSqlBytes) {
    return Refusal(kLimitExceeded, kSqlPath,
                   absl::StrCat("a query may have at most ", kMaxSqlBytes, " bytes"));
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

}  // namespace tablecheck::query
