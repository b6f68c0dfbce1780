#include "core/sql/parser.h"

#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/sql/sql_scanner.h"
#include "core/values/spellings.h"

namespace tablecheck {
namespace {

using Kind = Expression::Kind;
using Parsed = absl::StatusOr<Expression>;

Expression Negated(bool is_negated, Expression condition) {
  if (!is_negated) return condition;
  Expression negation{Kind::kNot};
  negation.arguments.push_back(std::move(condition));
  return negation;
}

Expression Compared(const Expression& column, Comparison comparison, const Expression& literal) {
  if (comparison.if_less != comparison.if_greater) {
    return {Kind::kCompare, "", {column, literal}, comparison};
  }
  return Negated(comparison.if_less, {Kind::kIn, "", {column, literal}});
}

class Parser {
 public:
  explicit Parser(std::string_view text) : sql_(text) {}

  Parsed ParseAll() {
    TC_ASSIGN_OR_RETURN(Expression condition, ParseChain(Kind::kOr, 0));
    if (!sql_.AtEnd()) return sql_.Expected("AND, OR or the end");
    return condition;
  }

 private:
  static constexpr int kMaxNesting = 64;

  Parsed ParseChain(Kind kind, int depth) {
    Expression chain{kind};
    do {
      TC_ASSIGN_OR_RETURN(chain.arguments.emplace_back(),
                          kind == Kind::kOr ? ParseChain(Kind::kAnd, depth) : ParseNot(depth));
    } while (sql_.TakeKeyword(kind == Kind::kOr ? "or" : "and"));
    return std::move(chain.arguments.size() == 1 ? chain.arguments[0] : chain);
  }

  Parsed ParseNot(int depth) {
    if (depth > kMaxNesting) {
      return Refusal(kLimitExceeded, "",
                     absl::StrCat("conditions may be nested at most ", kMaxNesting, " deep"));
    }
    if (sql_.TakeKeyword("not")) {
      TC_ASSIGN_OR_RETURN(Expression condition, ParseNot(depth + 1));
      return Negated(true, std::move(condition));
    }
    if (!sql_.TakeSymbol("(")) return ParseTest();
    TC_ASSIGN_OR_RETURN(Expression condition, ParseChain(Kind::kOr, depth + 1));
    if (!sql_.TakeSymbol(")")) return sql_.Expected("a closing parenthesis");
    return condition;
  }

  Parsed ParseTest() {
    TC_ASSIGN_OR_RETURN(const std::optional<Expression> first, TakeLiteral());
    if (first) {
      std::optional<Comparison> comparison = TakeComparison();
      if (!comparison) return sql_.Expected("a comparison");
      std::swap(comparison->if_less, comparison->if_greater);
      TC_ASSIGN_OR_RETURN(const Expression column, ParseColumn());
      return Compared(column, *comparison, *first);
    }
    TC_ASSIGN_OR_RETURN(const Expression column, ParseColumn());
    if (const std::optional<Comparison> comparison = TakeComparison()) {
      TC_ASSIGN_OR_RETURN(const Expression literal, ParseLiteral());
      return Compared(column, *comparison, literal);
    }
    const bool is_null_test = sql_.TakeKeyword("is");
    const bool is_negated = sql_.TakeKeyword("not");
    if (is_null_test) {
      if (!sql_.TakeKeyword("null")) return sql_.Expected("NULL");
      return Negated(is_negated, {Kind::kIsNull, "", {column}});
    }
    TC_ASSIGN_OR_RETURN(Expression test,
                        sql_.TakeKeyword("between") ? ParseBetween(column) : ParseIn(column));
    return Negated(is_negated, std::move(test));
  }

  Parsed ParseBetween(const Expression& column) {
    TC_ASSIGN_OR_RETURN(const Expression low, ParseLiteral());
    if (!sql_.TakeKeyword("and")) return sql_.Expected("AND and the upper bound");
    TC_ASSIGN_OR_RETURN(const Expression high, ParseLiteral());
    constexpr Comparison kAtMost{.if_less = true, .if_equal = true};
    return Expression{
        Kind::kAnd, "", {Compared(column, kAtLeast, low), Compared(column, kAtMost, high)}};
  }

  Parsed ParseIn(const Expression& column) {
    if (!sql_.TakeKeyword("in")) {
      return sql_.Expected(
          "=, <>, <, <=, >, >=, IN, BETWEEN or IS (a name with spaces needs double quotes)");
    }
    if (!sql_.TakeSymbol("(")) return sql_.Expected("a list in parentheses");
    Expression test{Kind::kIn, "", {column}};
    do {
      TC_ASSIGN_OR_RETURN(test.arguments.emplace_back(), ParseLiteral());
    } while (sql_.TakeSymbol(","));
    if (!sql_.TakeSymbol(")")) return sql_.Expected("a comma or a closing parenthesis");
    return test;
  }

  Parsed ParseColumn() {
    std::optional<std::string> name = sql_.TakeName();
    if (!name) return sql_.Expected("a column's name");
    return Expression{Kind::kColumn, *std::move(name)};
  }

  Parsed ParseLiteral() {
    TC_ASSIGN_OR_RETURN(std::optional<Expression> literal, TakeLiteral());
    if (!literal) return sql_.Expected("a number, or text in single quotes like 'paid',");
    return *std::move(literal);
  }

  std::optional<Comparison> TakeComparison() {
    for (const std::string_view symbol : {"<=", ">=", "<>", "!=", "==", "=", "<", ">"}) {
      if (!sql_.TakeSymbol(symbol)) continue;
      const std::string_view outcomes = symbol == "!=" ? "<>" : symbol;
      return Comparison{absl::StrContains(outcomes, '<'), absl::StrContains(outcomes, '='),
                        absl::StrContains(outcomes, '>')};
    }
    return std::nullopt;
  }

  absl::StatusOr<std::optional<Expression>> TakeLiteral() {
    if (std::optional<std::string> text = sql_.TakeText()) {
      return Expression{Kind::kText, *std::move(text)};
    }
    if (const std::optional<std::string_view> number = sql_.TakeNumber()) {
      if (!Numeral::Scan(*number)) {
        return Refusal(
            kSyntaxError, "",
            absl::StrCat(Quote(*number), " is not a number; put text and dates in single quotes"));
      }
      TC_RETURN_IF_ERROR(ReadNumber(Cell::Text(*number)).status());
      return Expression{Kind::kNumber, std::string(*number)};
    }
    for (const char* word : {"true", "false"}) {
      if (sql_.TakeKeyword(word)) return Expression{Kind::kBoolean, word};
    }
    if (sql_.TakeKeyword("null")) return Expression{Kind::kNull};
    return std::nullopt;
  }

  SqlScanner sql_;
};

}  // namespace

absl::StatusOr<Expression> ParseCondition(std::string_view text) { return Parser(text).ParseAll(); }

}  // namespace tablecheck
