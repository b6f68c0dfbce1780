#include "core/check/audit/question.h"

#include <algorithm>

#include <set>
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/sql/syntax/parser.h"
#include "core/values/intervals.h"

namespace tablecheck::audit {
namespace {

using Kind = Expression::Kind;

constexpr size_t kMaxQuestionBytes = 64 << 10;
constexpr size_t kMaxAggregates = 64;
constexpr size_t kMaxGroupColumns = 8;
constexpr size_t kMaxColumns = 256;

absl::Status Invalid(std::string_view field, std::string_view detail) {
  return Refusal(kInvalidValue, kQuestion.Member(field).ToPointer(), detail);
}

bool IsLiteral(const Expression& value) {
  return value.kind >= Kind::kNull && value.kind <= Kind::kText;
}

// An aggregate of a bare column has one spelling, however it was written.
std::string SpellingOf(const Expression& value) {
  const Expression* const column = BareColumnUnder(value);
  if (column == nullptr) return std::string(value.place.part);
  return absl::StrCat(value.text, value.clauses->is_distinct ? "(DISTINCT " : "(",
                      column->kind == Kind::kStar ? "*" : SpellName(column->text), ")");
}

void AddNames(const Parser& parser, Question& question) {
  question.column_names.insert(question.column_names.end(), parser.column_names().begin(),
                               parser.column_names().end());
}

absl::StatusOr<Question::Item*> AddAggregate(Parser& parser, Precedence loosest,
                                             Question& question) {
  TC_ASSIGN_OR_RETURN(Expression value, parser.ParseExpression(loosest));
  if (value.kind == Kind::kColumn || IsLiteral(value)) {
    return value.place.Refuse(kSyntaxError, "expected an aggregate, like sum(amount) or count(*)");
  }
  AddNames(parser, question);
  std::string spelling = SpellingOf(value);
  return &question.aggregates.emplace_back(std::move(value), std::move(spelling));
}

absl::Status AddClaim(std::string_view text, Question& question) {
  Parser parser(text, Parser::Input::kExpression, *question.dialect, question.paths.back());
  TC_ASSIGN_OR_RETURN(Question::Item* const item, AddAggregate(parser, Precedence::kIn, question));
  Tokens& tokens = parser.tokens();
  if (!tokens.Take("=") || tokens.Peek().kind == Token::Kind::kEnd) {
    return tokens.Expected("= and the claimed value");
  }
  const std::string_view value = absl::StripAsciiWhitespace(tokens.rest());
  item->is_quoted =
      tokens.Peek().kind == Token::Kind::kText && tokens.Peek(1).kind == Token::Kind::kEnd;
  item->claimed = item->is_quoted ? tokens.Peek().text : value;
  // Anything else may be of any type. This can be told before a long read.
  const std::string& function = item->value.text;
  if (BareColumnUnder(item->value) == nullptr || function == "min" || function == "max") {
    return absl::OkStatus();
  }
  const auto status_with = [&](bool decimal_comma) {
    return ClaimedNumber::Read(Cell::Text(item->claimed), {decimal_comma}).status();
  };
  absl::Status status = status_with(false);
  if (status_with(true).ok() ||
      (function != "count" && item->is_quoted && Interval::Scan(item->claimed))) {
    return absl::OkStatus();
  }
  if (CauseOf(status) != kNonNumericValue.word) return status;
  return Refusal(
      kInvalidClaimedValue, "",
      absl::StrCat(Quote(value), " is not a number like 1234.5, a fraction like 14/3, or null"));
}

absl::Status AddGroupedAggregate(std::string_view text, Question& question) {
  Parser parser(text, Parser::Input::kExpression, *question.dialect, question.paths.back());
  TC_ASSIGN_OR_RETURN(Question::Item* const item, AddAggregate(parser, Precedence::kOr, question));
  Tokens& tokens = parser.tokens();
  // Databases name a column after its expression when it has no AS.
  item->claimed = tokens.Peek().Is("as") && tokens.Peek(1).is_name() && tokens.Take("as")
                      ? tokens.Next().text
                      : item->spelling;
  if (tokens.Peek().kind != Token::Kind::kEnd) {
    return tokens.Expected("AS and the name of the claimed table's column");
  }
  if (std::ranges::count(question.keys, item->claimed, &Question::Item::claimed) > 0 ||
      std::ranges::count(question.aggregates, item->claimed, &Question::Item::claimed) > 1) {
    return Refusal(kInvalidValue, "",
                   absl::StrCat(Quote(item->claimed), " already names a key or another aggregate"));
  }

  return absl::OkStatus();
}

// A key that is a name needs no quotes, whatever is in it. Text that could also be an expression,
// such as "Price (USD)", stays a name if the table turns out to have it.
absl::Status AddKey(std::string_view text, Question& question) {
  Parser parser(text, Parser::Input::kExpression, *question.dialect, question.paths.back());
  Tokens& tokens = parser.tokens();
  Question::Item key{{.kind = Kind::kColumn,
                      .text = std::string(text),
                      .place = {text, text, question.paths.back()}},
                     std::string(text),
                     std::string(text)};
  if (absl::StatusOr<Expression> value = parser.ParseExpression();
      value.ok() && !parser.column_names().empty()) {
    const bool has_alias = tokens.Peek().Is("as") && tokens.Peek(1).is_name() && tokens.Take("as");
    const std::string name = has_alias ? tokens.Next().text : value->text;
    const bool is_name = value->kind == Kind::kColumn && !has_alias;
    if (tokens.Peek().kind == Token::Kind::kEnd &&
        (!is_name || (text.starts_with('"') && value->table.empty()))) {
      if (has_alias || is_name) key.claimed = name;
      key.value = *std::move(value);

      AddNames(parser, question);
    }
  }
  question.column_names.push_back(key.value.kind == Kind::kColumn ? key.value.text : key.spelling);
  question.keys.push_back(std::move(key));
  return absl::OkStatus();
}

absl::Status SetFilter(std::string_view text, Question& question) {
  Parser parser(text, Parser::Input::kExpression, *question.dialect, question.paths.back());
  TC_ASSIGN_OR_RETURN(Expression filter, parser.ParseExpression());
  if (parser.tokens().Peek().kind != Token::Kind::kEnd) {
    return parser.tokens().Expected(
        "an operator, AND, OR or the end (a name with spaces needs double quotes)");
  }
  AddNames(parser, question);

  question.filter = std::move(filter);
  return absl::OkStatus();
}

using Adder = absl::Status (*)(std::string_view, Question&);

absl::Status AddAt(const RequestPath& path, std::string_view text, Adder add, Question& question) {
  const std::string& pointer = question.paths.emplace_back(path.ToPointer());

  return Within("", add(text, question), pointer);
}

absl::Status AddEach(const google::protobuf::RepeatedPtrField<std::string>& texts,
                     std::string_view field, size_t max_count, Adder add, Question& question) {
  const RequestPath path = kQuestion.Member(field);
  TC_RETURN_IF_ERROR(CheckCount(texts.size(), 0, max_count, path));
  for (int i = 0; i < texts.size(); ++i) {
    TC_RETURN_IF_ERROR(AddAt(path.Element(i), texts[i], add, question));
  }
  return absl::OkStatus();
}

absl::Status CheckForm(const v1::AuditQuestion& message) {
  if (!message.group_by().empty()) {
    if (message.claims().empty()) return absl::OkStatus();
    return Invalid("claims", "a grouped question takes aggregates and a claimed table, not claims");
  }
  if (!message.aggregates().empty() || message.partial()) {
    return Invalid("group_by", "aggregates and partial need columns to group by");
  }
  if (!message.claims().empty()) return absl::OkStatus();
  return Refusal(kMissingField, kQuestion.Member("claims").ToPointer(),
                 "there is nothing to check; give a claim like \"sum(amount) = 12.50\"");
}

}  // namespace

const Expression* BareColumnUnder(const Expression& call) {
  const auto names = {"count", "sum", "avg", "min", "max"};
  if (call.kind != Kind::kCall || std::ranges::count(names, call.text) == 0 ||
      call.arguments.size() != 1) {
    return nullptr;
  }
  const auto& [is_distinct, order, within_group, filter, window] = *call.clauses;
  const Expression& argument = call.arguments[0];
  const bool is_bare = (argument.kind == Kind::kColumn || argument.kind == Kind::kStar) &&
                       argument.table.empty() && order.empty() && !within_group && !filter &&
                       !window;
  return is_bare ? &argument : nullptr;
}

absl::StatusOr<Question> Question::Parse(const v1::AuditQuestion& message) {
  TC_RETURN_IF_ERROR(CheckQuestion(message, kMaxQuestionBytes));
  TC_RETURN_IF_ERROR(CheckForm(message));
  v1::QueryQuestion shared;
  CopyAlikeFields(message, shared);
  *shared.mutable_for_file() = message.for_file();
  TC_ASSIGN_OR_RETURN(Options options, Options::Read(shared));
  Question question{std::move(options)};
  question.partial = message.partial();
  TC_RETURN_IF_ERROR(AddEach(message.group_by(), "group_by", kMaxGroupColumns, AddKey, question));
  TC_RETURN_IF_ERROR(
      AddEach(message.aggregates(), "aggregates", kMaxAggregates, AddGroupedAggregate, question));
  TC_RETURN_IF_ERROR(AddEach(message.claims(), "claims", kMaxAggregates, AddClaim, question));
  if (message.has_where()) {
    TC_RETURN_IF_ERROR(AddAt(kQuestion.Member("where"), message.where(), SetFilter, question));
  }
  const std::set<std::string> names(question.column_names.begin(), question.column_names.end());
  question.column_names.assign(names.begin(), names.end());
  if (names.size() > kMaxColumns) {
    return Refusal(kLimitExceeded, kQuestion.ToPointer(),
                   absl::StrCat("a question may name at most ", kMaxColumns, " columns"));
  }
  return question;
}

}  // namespace tablecheck::audit
