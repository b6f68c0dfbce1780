#include "core/audit/question.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/sql/parser.h"
#include "core/sql/sql_scanner.h"
#include "core/verdict/causes.h"
#include "core/wire/typed_request.h"
#include "utf8_validity.h"

namespace tablecheck::audit {
namespace {

constexpr size_t kMaxQuestionBytes = 64 << 10;
constexpr size_t kMaxAggregates = 64;
constexpr size_t kMaxGroupColumns = 8;
constexpr size_t kMaxColumns = 256;
constexpr size_t kMaxNullTokens = 64;
constexpr int kMaxListedDiscrepancies = 10'000;

constexpr RequestPath kQuestion{&kRequest, "question"};

constexpr std::array kFunctions = {Function::kCount, Function::kSum, Function::kAvg, Function::kMin,
                                   Function::kMax};

absl::Status At(const RequestPath& path, const absl::Status& status) {
  return Within("", status, path.ToPointer());
}

absl::Status Invalid(std::string_view field, std::string_view detail) {
  return Refusal(kInvalidValue, kQuestion.Member(field).ToPointer(), detail);
}

absl::StatusOr<Measure> ParseAggregate(SqlScanner& sql, Plan& plan) {
  const auto* const known = std::ranges::find_if(
      kFunctions, [&](Function function) { return sql.TakeKeyword(NameOf(function)); });
  if (known == kFunctions.end()) return sql.Expected("count, sum, avg, min or max");
  Function function = *known;
  if (!sql.TakeSymbol("(")) return sql.Expected("an opening parenthesis");
  std::optional<std::string> column;
  if (function == Function::kCount && sql.TakeSymbol("*")) {
    function = Function::kCountStar;
  } else {
    if (function == Function::kCount && sql.TakeKeyword("distinct")) {
      function = Function::kCountDistinct;
    }
    column = sql.TakeName();
    if (!column) {
      return sql.Expected(function == Function::kCount
                              ? "*, as in count(*), or a column's name"
                              : "a column's name, in double quotes unless it is a plain word,");
    }
  }
  if (!sql.TakeSymbol(")")) {
    return sql.Expected("a closing parenthesis (a name with spaces needs double quotes)");
  }
  return plan.AddMeasure(function, column.value_or(""));
}

absl::Status AddClaim(std::string_view text, Question& question) {
  SqlScanner sql(text);
  TC_ASSIGN_OR_RETURN(const Measure measure, ParseAggregate(sql, question.plan));
  if (!sql.TakeSymbol("=") || sql.AtEnd()) return sql.Expected("= and the claimed value");
  const std::string_view value = sql.TakeRest();
  absl::StatusOr<Claimed> claimed = Claimed::Read(Cell::Text(value), {});
  if (CauseOf(claimed.status()) == kNonNumericValue.word) {
    return Refusal(
        kInvalidClaimedValue, "",
        absl::StrCat(Quote(value), " is not a number like 1234.5, a fraction like 14/3, or null"));
  }
  TC_ASSIGN_OR_RETURN(question.claims.emplace_back(), std::move(claimed));
  question.measures.push_back(measure);
  return absl::OkStatus();
}

absl::Status AddGroupedAggregate(std::string_view text, Question& question) {
  SqlScanner sql(text);
  TC_ASSIGN_OR_RETURN(const Measure measure, ParseAggregate(sql, question.plan));
  // Databases name a column after its expression when it has no AS.
  std::optional<std::string> name = SpellAggregate(question.plan, measure);
  if (!sql.AtEnd()) name = sql.TakeKeyword("as") ? sql.TakeName() : std::nullopt;
  if (!name || !sql.AtEnd()) return sql.Expected("AS and the name of the claimed table's column");
  if (std::ranges::count(question.claimed_columns, *name) > 0) {
    return Refusal(kInvalidValue, "",
                   absl::StrCat(Quote(*name), " already names a key or another aggregate"));
  }
  question.claimed_columns.push_back(*name);
  question.measures.push_back(measure);
  return absl::OkStatus();
}

// A key is a name on its own, so quotes around it are optional.
absl::Status AddKey(std::string_view text, Question& question) {
  SqlScanner sql(text);
  const std::optional<std::string> quoted = text.starts_with('"') ? sql.TakeName() : std::nullopt;
  const std::string name = quoted && sql.AtEnd() ? *quoted : std::string(text);
  question.plan.AddKey(name);
  question.claimed_columns.push_back(name);
  return absl::OkStatus();
}

absl::Status AddEach(const google::protobuf::RepeatedPtrField<std::string>& texts,
                     std::string_view field, size_t max_count,
                     absl::Status (*add)(std::string_view, Question&), Question& question) {
  const RequestPath path = kQuestion.Member(field);
  TC_RETURN_IF_ERROR(CheckCount(texts.size(), 0, max_count, path));
  for (int i = 0; i < texts.size(); ++i) {
    TC_RETURN_IF_ERROR(At(path.Element(i), add(texts[i], question)));
  }
  return absl::OkStatus();
}

absl::Status CheckUtf8(std::string_view text) {
  if (utf8_range::IsStructurallyValid(text)) return absl::OkStatus();
  return Refusal(kInvalidValue, kQuestion.ToPointer(), Quote(text) + " is not UTF-8");
}

absl::Status CheckForm(const v1::AuditQuestion& message) {
  // Only a command line can get such text this far.
  for (const auto* texts :
       {&message.claims(), &message.group_by(), &message.aggregates(), &message.null_tokens()}) {
    for (const std::string& text : *texts) TC_RETURN_IF_ERROR(CheckUtf8(text));
  }
  TC_RETURN_IF_ERROR(CheckUtf8(message.where()));
  if (message.ByteSizeLong() > kMaxQuestionBytes) {
    return Refusal(kLimitExceeded, kQuestion.ToPointer(),
                   absl::StrCat("a question may take at most ", kMaxQuestionBytes, " bytes"));
  }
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

absl::Status ReadCloseness(const v1::AuditQuestion& message, Closeness& closeness) {
  if (message.has_round()) {
    constexpr std::array kRoundings = {Rounding::kHalfUp, Rounding::kHalfEven, Rounding::kDown};
    closeness.rounding = kRoundings.at(message.round() - v1::ROUNDING_HALF_UP);
  }
  if (message.has_places()) {
    if (!message.has_round()) {
      return Refusal(kInvalidValue, kQuestion.Member("places").ToPointer(),
                     "a number of places needs a rule; give one with", {{"round"}});
    }
    if (std::abs(int64_t{message.places()}) > kMaxExponent) {
      return Invalid("places", absl::StrCat("expected ", -kMaxExponent, " to ", kMaxExponent));
    }
    closeness.places = message.places();
  }
  if (message.has_tolerance()) {
    const absl::StatusOr<WrittenNumber> number = ReadNumber(Cell::Text(message.tolerance()));
    if (!number.ok() || number->value < Decimal() || number->value >= Decimal(1)) {
      return Invalid("tolerance", "expected a number from 0 to below 1, like 1e-9");
    }
    closeness.tolerance = number->value;
  }
  return absl::OkStatus();
}

void AddColumnsOf(const Expression& expression, Plan& plan) {
  if (expression.kind == Expression::Kind::kColumn) plan.AddColumn(expression.text);
  for (const Expression& argument : expression.arguments) AddColumnsOf(argument, plan);
}

absl::Status ReadOptions(const v1::AuditQuestion& message, Question& question) {
  TC_RETURN_IF_ERROR(ReadCloseness(message, question.closeness));
  if (message.has_time_zone()) {
    const absl::StatusOr<Zone> zone = Zone::Named(message.time_zone());
    TC_RETURN_IF_ERROR(At(kQuestion.Member("time_zone"), zone.status()));
    question.reading.zone = *zone;
  }
  question.strict = message.strict();
  question.partial = message.partial();
  if (message.has_max_discrepancies()) question.max_discrepancies = message.max_discrepancies();
  if (question.max_discrepancies < 0 || question.max_discrepancies > kMaxListedDiscrepancies) {
    return Invalid("max_discrepancies", absl::StrCat("expected 0 to ", kMaxListedDiscrepancies));
  }
  TC_RETURN_IF_ERROR(
      CheckCount(message.null_tokens_size(), 0, kMaxNullTokens, kQuestion.Member("null_tokens")));
  question.reading.null_tokens.assign(message.null_tokens().begin(), message.null_tokens().end());
  question.reading.number_format = {message.decimal_comma(), message.thousands()};
  question.text.numbers_have_commas = message.decimal_comma() || message.thousands();
  if (message.has_total_row()) {
    question.text.skip_total_rows = message.total_row() == v1::TOTAL_ROW_SKIP;
  }
  // iconv would take a suffix such as //IGNORE as leave to drop bytes.
  if (message.encoding().find('/') != std::string::npos) {
    return Invalid("encoding", "expected a name like windows-1252");
  }
  question.text.encoding = message.encoding();
  if (message.has_delimiter()) {
    const std::string& delimiter = message.delimiter();
    if (delimiter.size() != 1 ||
        std::string_view("\"\r\n\0", 4).find(delimiter[0]) != std::string_view::npos) {
      return Invalid("delimiter", "expected one ASCII character, other than a quote or a line end");
    }
    question.text.delimiter = delimiter[0];
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Question> Question::Parse(const v1::AuditQuestion& message) {
  TC_RETURN_IF_ERROR(CheckTypedPart(message, kQuestion));
  TC_RETURN_IF_ERROR(CheckForm(message));
  Question question;
  TC_RETURN_IF_ERROR(ReadOptions(message, question));
  TC_RETURN_IF_ERROR(AddEach(message.group_by(), "group_by", kMaxGroupColumns, AddKey, question));
  TC_RETURN_IF_ERROR(
      AddEach(message.aggregates(), "aggregates", kMaxAggregates, AddGroupedAggregate, question));
  TC_RETURN_IF_ERROR(AddEach(message.claims(), "claims", kMaxAggregates, AddClaim, question));
  if (message.has_where()) {
    absl::StatusOr<Expression> filter = ParseCondition(message.where());
    TC_RETURN_IF_ERROR(At(kQuestion.Member("where"), filter.status()));
    AddColumnsOf(*filter, question.plan);
    question.filter = *std::move(filter);
  }
  if (question.plan.columns.size() > kMaxColumns) {
    return Refusal(kLimitExceeded, kQuestion.ToPointer(),
                   absl::StrCat("a question may name at most ", kMaxColumns, " columns"));
  }
  return question;
}

}  // namespace tablecheck::audit
