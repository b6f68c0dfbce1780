#include "core/check/plain/question.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/check/plain/causes.h"
#include "core/sql/syntax/parser.h"

namespace tablecheck::audit {
namespace {

using Kind = Expression::Kind;

constexpr size_t kMaxQuestionBytes = 64 << 10;
constexpr size_t kMaxAggregates = 64;
constexpr size_t kMaxGroupColumns = 8;
constexpr size_t kMaxColumns = 256;

constexpr std::array kFunctions = {Function::kCount, Function::kSum, Function::kAvg, Function::kMin,
                                   Function::kMax};

absl::Status Invalid(std::string_view field, std::string_view detail) {
  return Refusal(kInvalidValue, kQuestion.Member(field).ToPointer(), detail);
}

bool IsLiteral(const Expression& value) {
  return value.kind >= Kind::kNull && value.kind <= Kind::kText;
}

bool IsPlainTest(const Expression& test) {
  const std::vector<Expression>& parts = test.arguments;
  if (test.kind == Kind::kAnd || test.kind == Kind::kOr || test.kind == Kind::kNot) {
    return std::ranges::all_of(parts, IsPlainTest);
  }
  if (test.kind != Kind::kCompare && test.kind != Kind::kIn && test.kind != Kind::kBetween &&
      test.kind != Kind::kIsNull) {
    return false;
  }
  const auto column = std::ranges::find(parts, Kind::kColumn, &Expression::kind);
  return column != parts.end() && column->table.empty() &&
         (column == parts.begin() || parts.size() == 2) &&
         std::ranges::count_if(parts, IsLiteral) + 1 == std::ssize(parts);
}

// Adds it to the plan if it is an aggregate of a bare column.
std::optional<Measure> AsMeasure(const Expression& call, Plan& plan) {
  const auto* const known = std::ranges::find(kFunctions, call.text, NameOf);
  if (call.kind != Kind::kCall || known == kFunctions.end() || call.arguments.size() != 1) {
    return std::nullopt;
  }
  const auto& [is_distinct, within_group, filter, window] = *call.clauses;
  const Expression& argument = call.arguments[0];
  const bool counts = *known == Function::kCount;
  if (within_group || filter || window || !argument.table.empty() || (is_distinct && !counts)) {
    return std::nullopt;
  }
  if (argument.kind == Kind::kStar && counts && !is_distinct) {
    return plan.AddMeasure(Function::kCountStar, "");
  }
  if (argument.kind != Kind::kColumn) return std::nullopt;
  return plan.AddMeasure(is_distinct ? Function::kCountDistinct : *known, argument.text);
}

void AddColumnsOf(const Expression& expression, Plan& plan) {
  if (expression.kind == Kind::kColumn) plan.AddColumn(expression.text);
  for (const Expression& argument : expression.arguments) AddColumnsOf(argument, plan);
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
  const std::optional<Measure> measure = AsMeasure(value, question.plan);
  question.is_plain &= measure.has_value();
  if (measure) question.measures.push_back(*measure);
  std::string spelling =
      measure ? SpellAggregate(question.plan, *measure) : std::string(value.place.part);
  return &question.aggregates.emplace_back(std::move(value), std::move(spelling));
}

absl::Status AddClaim(std::string_view text, Question& question) {
  Parser parser(text, Parser::Input::kExpression, question.paths.back());
  TC_ASSIGN_OR_RETURN(Question::Item* const item, AddAggregate(parser, Precedence::kIn, question));
  Tokens& tokens = parser.tokens();
  if (!tokens.Take("=") || tokens.Peek().kind == Token::Kind::kEnd) {
    return tokens.Expected("= and the claimed value");
  }
  const std::string_view value = absl::StripAsciiWhitespace(tokens.rest());
  const bool is_quoted =
      tokens.Peek().kind == Token::Kind::kText && tokens.Peek(1).kind == Token::Kind::kEnd;
  item->claimed = is_quoted ? tokens.Peek().text : value;
  absl::StatusOr<Claimed> claimed = Claimed::ReadProse(Cell::Text(value), {.is_open = true});
  if (claimed.ok()) {
    question.claims.push_back(*std::move(claimed));
    return absl::OkStatus();
  }
  // The least or the greatest may be of any type, and so may an expression.
  const bool is_extreme = item->value.text == "min" || item->value.text == "max";
  if (Plan unused; !AsMeasure(item->value, unused) ||
                   (is_extreme && (is_quoted || ScanMoment(value) || SpeltDate::Scan(value) ||
                                   ScanTimeOfDay(value)))) {
    question.is_plain = false;
    return absl::OkStatus();
  }
  if (CauseOf(claimed.status()) != kNonNumericValue.word) return claimed.status();
  return Refusal(
      kInvalidClaimedValue, "",
      absl::StrCat(Quote(value), " is not a number like 1234.5, a fraction like 14/3, or null"));
}

absl::Status AddGroupedAggregate(std::string_view text, Question& question) {
  Parser parser(text, Parser::Input::kExpression, question.paths.back());
  TC_ASSIGN_OR_RETURN(Question::Item* const item, AddAggregate(parser, Precedence::kOr, question));
  Tokens& tokens = parser.tokens();
  // Databases name a column after its expression when it has no AS.
  item->claimed = tokens.Peek().Is("as") && tokens.Peek(1).is_name() && tokens.Take("as")
                      ? tokens.Next().text
                      : item->spelling;
  if (tokens.Peek().kind != Token::Kind::kEnd) {
    return tokens.Expected("AS and the name of the claimed table's column");
  }
  if (std::ranges::count(question.claimed_columns, item->claimed) > 0) {
    return Refusal(kInvalidValue, "",
                   absl::StrCat(Quote(item->claimed), " already names a key or another aggregate"));
  }
  question.claimed_columns.push_back(item->claimed);
  return absl::OkStatus();
}

// A key that is a name needs no quotes, whatever is in it. Text that could also be an expression,
// such as "Price (USD)", stays a name if the table turns out to have it.
absl::Status AddKey(std::string_view text, Question& question) {
  Parser parser(text, Parser::Input::kExpression, question.paths.back());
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
      question.is_plain &= is_name;
      AddNames(parser, question);
    }
  }
  question.plan.AddKey(key.claimed);
  question.column_names.push_back(key.claimed);
  question.claimed_columns.push_back(key.claimed);
  question.keys.push_back(std::move(key));
  return absl::OkStatus();
}

absl::Status SetFilter(std::string_view text, Question& question) {
  Parser parser(text, Parser::Input::kExpression, question.paths.back());
  TC_ASSIGN_OR_RETURN(Expression filter, parser.ParseExpression());
  if (parser.tokens().Peek().kind != Token::Kind::kEnd) {
    return parser.tokens().Expected(
        "an operator, AND, OR or the end (a name with spaces needs double quotes)");
  }
  AddNames(parser, question);
  AddColumnsOf(filter, question.plan);
  question.is_plain &= IsPlainTest(filter);
  question.filter = std::move(filter);
  return absl::OkStatus();
}

using Adder = absl::Status (*)(std::string_view, Question&);

absl::Status AddAt(const RequestPath& path, std::string_view text, Adder add, Question& question) {
  const std::string& pointer = question.paths.emplace_back(path.ToPointer());
  question.quoted_null_words |= NullWordsQuotedIn(text);
  return AsAuditRefusal(Within("", add(text, question), pointer));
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

absl::Status AsAuditRefusal(const absl::Status& status) {
  if (CauseOf(status) != kUnsupportedSql.word) return status;
  return Refusal(kSyntaxError, PathOf(status), DetailOf(status));
}

absl::StatusOr<Question> Question::Parse(const v1::AuditQuestion& message) {
  TC_RETURN_IF_ERROR(CheckQuestion(message, kMaxQuestionBytes));
  TC_RETURN_IF_ERROR(CheckForm(message));
  v1::QueryQuestion shared;
  CopyAlikeFields(message, shared);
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
  if (question.plan.columns.size() > kMaxColumns) {
    return Refusal(kLimitExceeded, kQuestion.ToPointer(),
                   absl::StrCat("a question may name at most ", kMaxColumns, " columns"));
  }
  return question;
}

}  // namespace tablecheck::audit
