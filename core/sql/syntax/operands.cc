// The part of Parser that reads literals, names, calls and casts.
#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/sql/syntax/parser.h"

namespace tablecheck {
namespace {

constexpr std::string_view kReservedWords =
    "all and any as asc between case cast collate cross desc distinct else end except fetch for "
    "from full group having ilike in inner intersect into is join lateral left like limit natural "
    "not null offset on or order outer over right select similar some tablesample then union using "
    "when where window with qualify";
constexpr std::string_view kIntervalUnits =
    "year month week day hour minute second years months weeks days hours minutes seconds";

}  // namespace

bool IsReservedWord(std::string_view name) { return IsOneOf(name, kReservedWords); }

bool Parser::IsReserved(const Token& token) const { return token.IsOneOf(kReservedWords); }

absl::StatusOr<std::string> Parser::ParseName(std::string_view what) {
  if (!tokens_.Peek().is_name()) return tokens_.Expected(what);
  return tokens_.Next().text;
}

Parser::Parsed Parser::ParseOperand() {
  const size_t start = tokens_.position();
  const Token& token = tokens_.Peek();
  if (token.kind == Token::Kind::kWord) return ParseWord();
  if (token.kind == Token::Kind::kQuotedName) return ParseColumn();
  if (token.Is("(")) return ParseParenthesized();
  if (token.Is("[")) return tokens_.here().Unsupported("a list, or a name in brackets,");
  if (token.kind != Token::Kind::kText && token.kind != Token::Kind::kNumber) {
    return tokens_.Expected("a column's name, a number, or text in single quotes like 'paid'");
  }
  tokens_.Next();
  return Make(start, token.kind == Token::Kind::kText ? Kind::kText : Kind::kNumber, {},
              token.text);
}

Parser::Parsed Parser::ParseParenthesized() {
  const size_t start = tokens_.position();
  TC_ASSIGN_OR_RETURN(const auto query, TakeSubquery());
  std::vector<Expression> list;
  if (query == nullptr) {
    tokens_.Next();
    TC_ASSIGN_OR_RETURN(list, Nested([&] { return ParseList(); }));
    TC_RETURN_IF_ERROR(tokens_.Expect(")"));
    if (list.size() == 1) return std::move(list[0]);
  }
  TC_ASSIGN_OR_RETURN(Expression value,
                      Make(start, query ? Kind::kSubquery : Kind::kRow, std::move(list)));
  value.query = query;
  return value;
}

// Under EXISTS, whether it is a plain SELECT * whose columns need not be read.
static bool SelectsInVain(const Query& query) {
  const Select& select = query.select;
  if (query.kind != Query::Kind::kSelect || select.items.size() != 1) return false;
  const SelectItem& item = select.items[0];
  return item.value.kind == Expression::Kind::kStar && item.value.table.empty() &&
         item.excluded.empty() && item.replaced.empty() && select.from && !select.is_distinct &&
         select.distinct_on.empty() && select.grouping_sets.empty() && !select.groups_by_all &&
         !select.having && query.order.empty();
}

Parser::Parsed Parser::ParseSubquery(size_t start, Kind kind, std::vector<Expression> arguments) {
  TC_ASSIGN_OR_RETURN(const auto query, TakeSubquery());
  if (query == nullptr) {
    return tokens_.Expected("a SELECT in parentheses; arrays are not supported");
  }
  TC_ASSIGN_OR_RETURN(Expression test, Make(start, kind, std::move(arguments)));
  test.query = query;
  if (kind == Kind::kExists && SelectsInVain(*query)) {
    Query lean = *query;
    TC_ASSIGN_OR_RETURN(lean.select.items[0].value, Make(start, Kind::kNumber, {}, "1"));
    test.query = std::make_shared<Query>(std::move(lean));
    --star_count_;
  }
  return test;
}

Parser::Parsed Parser::ParseWord() {
  const size_t start = tokens_.position();
  const Token& word = tokens_.Peek();
  const Token& next = tokens_.Peek(1);
  const std::string lower = absl::AsciiStrToLower(word.text);
  if (word.IsOneOf("null true false")) {
    tokens_.Next();
    return Make(start, word.Is("null") ? Kind::kNull : Kind::kBoolean, {}, lower);
  }
  const bool starts_value =
      next.is_name()
          ? !next.IsOneOf("is in not between like ilike and or as")
          : next.kind != Token::Kind::kEnd && (next.kind != Token::Kind::kSymbol || next.Is("("));
  if (word.Is("case") && (input_ == Input::kQuery || starts_value)) {
    return Nested([&] { return ParseCase(); });
  }
  if (word.Is("exists") && next.Is("(")) {
    tokens_.Next();
    return ParseSubquery(start, Kind::kExists, {});
  }
  if (tokens_.Take("cast (") || tokens_.Take("try_cast (")) {
    TC_ASSIGN_OR_RETURN(Expression value, Nested([&] { return ParseExpression(); }));
    TC_RETURN_IF_ERROR(tokens_.Expect("as"));
    TC_ASSIGN_OR_RETURN(value, ParseType(start, std::move(value)));
    TC_RETURN_IF_ERROR(tokens_.Expect(")"));
    value.place = tokens_.PlaceFrom(start);
    if (word.Is("try_cast")) value.kind = Kind::kTryCast;
    return value;
  }
  if (word.Is("generate_series") && next.Is("(") && dialect_.has_lists) {
    return tokens_.here().Unsupported("a list");
  }
  if (word.Is("interval") && next.Is("(")) {
    tokens_.Next();
    TC_ASSIGN_OR_RETURN(Expression count, ParseParenthesized());
    if (!tokens_.Peek().IsOneOf(kIntervalUnits)) return tokens_.Expected("a unit, such as DAY");
    TC_ASSIGN_OR_RETURN(Expression unit, Make(start, Kind::kText, {}, "1 " + tokens_.Next().text));
    TC_ASSIGN_OR_RETURN(unit, Make(start, Kind::kCast, ListOf(std::move(unit)), "interval"));
    TC_ASSIGN_OR_RETURN(count, Make(start, Kind::kCall, ListOf(std::move(count)), "trunc"));
    return Make(start, Kind::kCall, ListOf(std::move(count), std::move(unit)), "*");
  }
  if (word.IsOneOf("date time timestamp timestamptz interval numeric decimal text") &&
      (next.kind == Token::Kind::kText ||
       (word.Is("interval") && next.kind == Token::Kind::kNumber) ||
       (next.IsOneOf("with without") && tokens_.Peek(2).Is("time")))) {
    return ParseTypedLiteral();
  }
  if (next.Is("(") && (!IsReserved(word) || word.IsOneOf("left right"))) {
    return Nested([&] { return ParseCall(); });
  }
  if (input_ == Input::kExpression) return ParseColumn();
  if (word.IsOneOf("current_date current_timestamp current_time localtimestamp localtime")) {
    tokens_.Next();
    return Make(start, Kind::kCall, {}, lower);
  }
  if (!IsReserved(word)) return ParseColumn();
  return tokens_.Expected("a value (a column with a reserved word for a name needs double quotes)");
}

Parser::Parsed Parser::ParseColumn() {
  const size_t start = tokens_.position();
  std::string table;
  std::string name = tokens_.Next().text;
  bool is_star = false;
  // A schema before the table's name is ignored.
  while (!is_star && tokens_.Take(".")) {
    table = std::move(name);
    is_star = tokens_.Take("*");
    TC_ASSIGN_OR_RETURN(name, is_star ? std::string() : ParseName("a column's name"));
  }
  TC_ASSIGN_OR_RETURN(Expression column,
                      Make(start, is_star ? Kind::kStar : Kind::kColumn, {}, name));
  column.table = std::move(table);
  if (!is_star) column_names_.insert(name);
  return column;
}

Parser::Parsed Parser::ParseCase() {
  const size_t start = tokens_.position();
  tokens_.Next();
  std::vector<Expression> parts;
  const Kind kind = tokens_.Peek().Is("when") ? Kind::kCase : Kind::kCaseOf;
  if (kind == Kind::kCaseOf) {
    TC_ASSIGN_OR_RETURN(parts.emplace_back(), ParseExpression());
  }
  do {
    for (const std::string_view word : {"when", "then"}) {
      TC_RETURN_IF_ERROR(tokens_.Expect(word));
      TC_ASSIGN_OR_RETURN(parts.emplace_back(), ParseExpression());
    }
  } while (tokens_.Peek().Is("when"));
  TC_ASSIGN_OR_RETURN(parts.emplace_back(),
                      tokens_.Take("else") ? ParseExpression() : Make(start, Kind::kNull, {}));
  TC_RETURN_IF_ERROR(tokens_.Expect("end"));
  return Make(start, kind, std::move(parts), "case");
}

Parser::Parsed Parser::ParseType(size_t start, Expression value) {
  TC_ASSIGN_OR_RETURN(std::string type, ParseName("a type"));
  absl::AsciiStrToLower(&type);
  if (type == "double") tokens_.Take("precision");
  if (type == "character" && tokens_.Take("varying")) type = "varchar";
  std::vector<Expression> arguments = ListOf(std::move(value));
  if (tokens_.Take("(")) {
    do {
      if (tokens_.Peek().kind != Token::Kind::kNumber) return tokens_.Expected("a number");
      TC_ASSIGN_OR_RETURN(arguments.emplace_back(), ParseOperand());
    } while (tokens_.Take(","));
    TC_RETURN_IF_ERROR(tokens_.Expect(")"));
  }
  if (tokens_.Take("with time zone")) type += "tz";
  tokens_.Take("without time zone");
  return Make(start, Kind::kCast, std::move(arguments), type);
}

Parser::Parsed Parser::ParseTypedLiteral() {
  const size_t start = tokens_.position();
  TC_ASSIGN_OR_RETURN(Expression cast, ParseType(start, {}));
  if (tokens_.Peek().kind != Token::Kind::kText && cast.text != "interval") {
    return tokens_.Expected("text in single quotes");
  }
  Expression& literal = cast.arguments[0];
  TC_ASSIGN_OR_RETURN(literal, ParseOperand());
  literal.kind = Kind::kText;
  if (cast.text == "interval" && tokens_.Peek().IsOneOf(kIntervalUnits)) {
    // PostgreSQL drops the smaller units, and takes the other words for a column's name.
    const bool is_whole = literal.text.find_first_not_of("+-0123456789 ") == std::string::npos;
    absl::StrAppend(&literal.text, " ", tokens_.Next().text);
    if (!is_whole || tokens_.Peek().Is("to")) {
      return tokens_.PlaceFrom(start).Unsupported("this form of interval, unlike '1.5 days',");
    }
  }
  cast.place = tokens_.PlaceFrom(start);
  return cast;
}

Parser::Parsed Parser::ParseCall() {
  const size_t start = tokens_.position();
  std::string function = absl::AsciiStrToLower(tokens_.Next().text);
  tokens_.Next();
  const auto clauses = std::make_shared<CallClauses>();
  clauses->is_distinct =
      (function == "count" || !tokens_.Peek(1).Is(")")) && tokens_.Take("distinct");
  if (!clauses->is_distinct && !tokens_.Peek(1).Is(")")) tokens_.Take("all");
  TC_ASSIGN_OR_RETURN(std::vector<Expression> arguments, ParseArguments(function));
  TC_ASSIGN_OR_RETURN(clauses->order, ParseOrder());
  if (tokens_.Peek().IsOneOf("ignore respect")) {
    return tokens_.here().Unsupported(absl::StrCat(function, " with ", tokens_.Peek().text));
  }
  TC_RETURN_IF_ERROR(tokens_.Expect(")"));
  TC_RETURN_IF_ERROR(ParseCallClauses(*clauses));
  if (IsOneOf(function, "if iif") && arguments.size() == 3) {
    return Make(start, Kind::kCase, std::move(arguments), function);
  }
  TC_ASSIGN_OR_RETURN(Expression call, Make(start, Kind::kCall, std::move(arguments), function));
  call.clauses = clauses;
  return call;
}

// A few functions have words in place of commas.
absl::StatusOr<std::vector<Expression>> Parser::ParseArguments(std::string& function) {
  const size_t start = tokens_.position();
  std::vector<Expression> arguments;
  const auto add = [&](Parsed argument) {
    if (argument.ok()) arguments.push_back(*std::move(argument));
    return argument.status();  // NOLINT(bugprone-use-after-move): only the value was moved.
  };
  if (tokens_.Peek().Is(")") && function != "count") return arguments;
  if (tokens_.Peek().Is(")") || tokens_.Take("*")) {
    TC_RETURN_IF_ERROR(add(Make(start, Kind::kStar, {})));
  } else if (function == "extract") {
    const std::string& field = tokens_.Next().text;
    TC_RETURN_IF_ERROR(add(Make(start, Kind::kText, {}, field)));
    TC_RETURN_IF_ERROR(tokens_.Expect("from"));
    TC_RETURN_IF_ERROR(add(ParseExpression()));
  } else if (function == "position") {
    TC_RETURN_IF_ERROR(add(ParseExpression(Precedence::kText)));
    TC_RETURN_IF_ERROR(tokens_.Expect("in"));
    TC_RETURN_IF_ERROR(add(ParseExpression()));
    std::swap(arguments[0], arguments[1]);
  } else if (function == "trim") {
    if (tokens_.Take("leading")) function = "ltrim";
    if (tokens_.Take("trailing")) function = "rtrim";
    tokens_.Take("both");
    tokens_.Take("from");
    TC_ASSIGN_OR_RETURN(arguments, ParseList());
    if (tokens_.Take("from")) {
      TC_RETURN_IF_ERROR(add(ParseExpression()));
      std::ranges::reverse(arguments);
    }
  } else {
    TC_ASSIGN_OR_RETURN(arguments, ParseList());
    if (function != "substring" || arguments.size() > 1) return arguments;
    TC_RETURN_IF_ERROR(
        add(tokens_.Take("from") ? ParseExpression() : Make(start, Kind::kNumber, {}, "1")));
    if (tokens_.Take("for")) TC_RETURN_IF_ERROR(add(ParseExpression()));
  }
  return arguments;
}

absl::Status Parser::ParseCallClauses(CallClauses& clauses) {
  if (tokens_.Take("within group (")) {
    TC_ASSIGN_OR_RETURN(std::vector<OrderItem> order, ParseOrder());
    if (order.size() != 1) return tokens_.Expected("ORDER BY and one value");
    clauses.within_group = std::move(order[0]);
    TC_RETURN_IF_ERROR(tokens_.Expect(")"));
  }
  if (tokens_.Take("filter (")) {
    tokens_.Take("where");
    TC_ASSIGN_OR_RETURN(clauses.filter, ParseExpression());
    TC_RETURN_IF_ERROR(tokens_.Expect(")"));
  }
  if (!tokens_.Take("over")) return absl::OkStatus();
  TC_ASSIGN_OR_RETURN(clauses.window,
                      tokens_.Peek().is_name() ? WindowClause{tokens_.Next().text} : ParseWindow());
  return absl::OkStatus();
}

absl::StatusOr<WindowClause> Parser::ParseWindow() {
  TC_RETURN_IF_ERROR(tokens_.Expect("("));
  WindowClause window;
  if (tokens_.Peek().is_name() && !tokens_.Peek().IsOneOf("partition order rows range groups")) {
    window.base = tokens_.Next().text;
  }
  if (tokens_.Take("partition by")) {
    TC_ASSIGN_OR_RETURN(window.partition, ParseList());
  }
  TC_ASSIGN_OR_RETURN(window.order, ParseOrder());
  if (tokens_.Peek().IsOneOf("rows range groups")) TC_RETURN_IF_ERROR(ParseFrame(window));
  if (tokens_.Peek().Is("exclude")) return tokens_.here().Unsupported("EXCLUDE");
  TC_RETURN_IF_ERROR(tokens_.Expect(")"));
  return window;
}

absl::Status Parser::ParseFrame(WindowClause& window) {
  const size_t start = tokens_.position();
  const Token& unit = tokens_.Next();
  WindowFrame frame{.counts_rows = unit.Is("rows"), .end = 0};
  const auto parse_bound = [&](bool is_end) -> absl::Status {
    std::optional<int64_t>& offset = is_end ? frame.end : frame.start;
    offset = 0;
    if (tokens_.Take(is_end ? "unbounded following" : "unbounded preceding")) {
      offset.reset();
      return absl::OkStatus();
    }
    if (tokens_.Take("current row")) return absl::OkStatus();
    if (unit.Is("groups")) {
      return tokens_.PlaceFrom(start).Unsupported("a GROUPS frame with an offset");
    }
    TC_ASSIGN_OR_RETURN(Expression size, ParseExpression(Precedence::kText));
    int32_t count = 0;
    if (!tokens_.Peek().IsOneOf("preceding following") ||
        (frame.counts_rows &&
         (size.kind != Kind::kNumber || !absl::SimpleAtoi(size.text, &count) || count < 0))) {
      return size.place.Refuse(kSyntaxError, "expected a bound like 2 PRECEDING or CURRENT ROW");
    }
    const bool is_preceding = tokens_.Next().Is("preceding");
    offset = is_preceding ? -count : count;
    if (frame.counts_rows) return absl::OkStatus();
    window.offsets[is_end ? 1 : 0] = {std::move(size), is_preceding};
    frame.has_edges = true;
    return absl::OkStatus();
  };
  const bool has_both = tokens_.Take("between");
  TC_RETURN_IF_ERROR(parse_bound(/*is_end=*/false));
  if (has_both) {
    TC_RETURN_IF_ERROR(tokens_.Expect("and"));
    TC_RETURN_IF_ERROR(parse_bound(/*is_end=*/true));
  }
  window.frame = frame;
  return absl::OkStatus();
}

}  // namespace tablecheck
