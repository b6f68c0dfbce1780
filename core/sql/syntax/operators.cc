// The part of Parser that joins operands by operators.
#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/sql/syntax/parser.h"

namespace tablecheck {
namespace {

Precedence Tighter(Precedence precedence) {
  return static_cast<Precedence>(static_cast<int>(precedence) + 1);
}

}  // namespace

Parser::Parsed Parser::Make(size_t start, Kind kind, std::vector<Expression> arguments,
                            std::string text) {
  Expression made{kind, std::move(text), std::move(arguments), tokens_.PlaceFrom(start)};
  for (const Expression& part : made.arguments) {
    made.height = std::max(made.height, part.height + 1);
  }
  if (kind == Kind::kCall) made.clauses = std::make_shared<CallClauses>();
  if (made.height <= kMaxHeight) return made;
  return made.place.Refuse(
      kLimitExceeded, absl::StrCat("an expression may be at most ", kMaxHeight, " operators deep"));
}

Parser::Parsed Parser::NegatedIf(bool is_negated, size_t start, Parsed condition) {
  if (!is_negated || !condition.ok()) return condition;
  return Make(start, Kind::kNot, ListOf(*std::move(condition)));
}

Parser::Parsed Parser::MakeComparison(size_t start, std::vector<Expression> sides,
                                      Comparison comparison) {
  if (!comparison.is_bound()) {
    return NegatedIf(comparison.if_less, start, Make(start, Kind::kIn, std::move(sides)));
  }
  TC_ASSIGN_OR_RETURN(Expression test, Make(start, Kind::kCompare, std::move(sides)));
  test.comparison = comparison;
  return test;
}

absl::StatusOr<std::vector<Expression>> Parser::ParseList() {
  std::vector<Expression> list;
  do {
    TC_ASSIGN_OR_RETURN(list.emplace_back(), ParseExpression());
  } while (tokens_.Take(","));
  return list;
}

Parser::Parsed Parser::ParseExpression(Precedence loosest) {
  const size_t start = tokens_.position();
  TC_ASSIGN_OR_RETURN(Expression left, ParsePrefixed());
  for (auto next = NextPrecedence(); next && *next >= loosest; next = NextPrecedence()) {
    TC_ASSIGN_OR_RETURN(left, ParseInfix(start, std::move(left), *next));
  }
  return left;
}

Parser::Parsed Parser::ParsePrefixed() {
  const size_t start = tokens_.position();
  if (tokens_.Take("not")) {
    return NegatedIf(true, start, Nested([&] { return ParseExpression(Precedence::kNot); }));
  }
  if (tokens_.Peek().IsOneOf("- +")) {
    const std::string sign = tokens_.Next().text;
    TC_ASSIGN_OR_RETURN(Expression value, tokens_.Peek().kind == Token::Kind::kNumber
                                              ? ParsePrefixed()
                                              : Nested([&] { return ParsePrefixed(); }));
    if (value.kind != Kind::kNumber || !absl::ascii_isdigit(value.text[0])) {
      return Make(start, Kind::kCall, ListOf(std::move(value)), sign);
    }
    return Make(start, Kind::kNumber, {}, sign + value.text);
  }
  TC_ASSIGN_OR_RETURN(Expression value, ParseOperand());
  while (tokens_.Take("::")) {
    TC_ASSIGN_OR_RETURN(value, ParseType(start, std::move(value)));
  }
  // Text is always in the order of its bytes.
  if (tokens_.Take("collate") && tokens_.Next().text != "C") {
    return tokens_.PlaceFrom(start).Unsupported("a collation other than \"C\"");
  }
  return value;
}

std::optional<Precedence> Parser::NextPrecedence() const {
  using enum Precedence;
  constexpr auto kOperators = std::to_array<std::pair<std::string_view, Precedence>>({
      {"or", kOr},
      {"and", kAnd},
      {"is isnull notnull", kIs},
      {"= == <> != < <= > >=", kComparison},
      {"between in like ilike similar", kIn},
      {"|| ~ ~* !~ !~*", kText},
      {"+ -", kSum},
      {"* / %", kProduct},
      {"^", kPower},
  });
  if (tokens_.Peek().Is("at") && tokens_.Peek(1).Is("time")) return kZone;
  const bool is_negated = tokens_.Peek().Is("not");
  for (const auto& [spellings, precedence] : kOperators) {
    if (tokens_.Peek(is_negated ? 1 : 0).IsOneOf(spellings) && (!is_negated || precedence == kIn)) {
      return precedence;
    }
  }
  return std::nullopt;
}

Parser::Parsed Parser::ParseInfix(size_t start, Expression left, Precedence precedence) {
  if (precedence == Precedence::kIs) return ParseIs(start, std::move(left));
  if (precedence == Precedence::kComparison) return ParseComparison(start, std::move(left));
  if (precedence == Precedence::kIn) return ParseInOrLike(start, std::move(left));
  std::string name = absl::AsciiStrToLower(tokens_.Next().text);
  if (precedence == Precedence::kZone) TC_RETURN_IF_ERROR(tokens_.Expect("time zone"));
  const bool is_chain = precedence <= Precedence::kAnd;
  std::vector<Expression> operands = ListOf(std::move(left));
  do {
    TC_ASSIGN_OR_RETURN(operands.emplace_back(), ParseExpression(Tighter(precedence)));
  } while (is_chain && tokens_.Take(name));
  if (is_chain) return Make(start, name == "or" ? Kind::kOr : Kind::kAnd, std::move(operands));
  if (precedence == Precedence::kZone) {
    std::swap(operands[0], operands[1]);
    name = "timezone";
  }
  const bool is_negated = name.starts_with('!');
  return NegatedIf(is_negated, start,
                   Make(start, Kind::kCall, std::move(operands), name.substr(is_negated ? 1 : 0)));
}

Parser::Parsed Parser::ParseComparison(size_t start, Expression left) {
  const std::string& symbol = tokens_.Next().text;
  const std::string_view outcomes = symbol == "!=" ? "<>" : std::string_view(symbol);
  Comparison comparison{absl::StrContains(outcomes, '<'), absl::StrContains(outcomes, '='),
                        absl::StrContains(outcomes, '>')};
  if (tokens_.Peek().IsOneOf("any some all") && tokens_.Peek(1).Is("(")) {
    // It holds for all if the opposite holds for none.
    const bool is_all = tokens_.Next().Is("all");
    if (is_all) comparison = {!comparison.if_less, !comparison.if_equal, !comparison.if_greater};
    TC_ASSIGN_OR_RETURN(Expression test, ParseSubquery(start, Kind::kAny, ListOf(std::move(left))));
    test.comparison = comparison;
    return NegatedIf(is_all, start, std::move(test));
  }
  TC_ASSIGN_OR_RETURN(Expression right, ParseExpression(Precedence::kIn));
  if (NextPrecedence() == Precedence::kComparison) {
    return tokens_.Expected("AND or OR between two comparisons");
  }
  return MakeComparison(start, ListOf(std::move(left), std::move(right)), comparison);
}

Parser::Parsed Parser::ParseIs(size_t start, Expression left) {
  const Token& word = tokens_.Next();
  const bool is_negated = word.Is("notnull") || (word.Is("is") && tokens_.Take("not"));
  if (!word.Is("is") || tokens_.Take("null") || tokens_.Take("unknown")) {
    return NegatedIf(is_negated, start, Make(start, Kind::kIsNull, ListOf(std::move(left))));
  }
  const bool is_distinct = tokens_.Take("distinct from");
  if (!is_distinct && !tokens_.Peek().IsOneOf("true false")) {
    return tokens_.Expected("NULL, TRUE, FALSE or DISTINCT FROM");
  }
  TC_ASSIGN_OR_RETURN(Expression right,
                      is_distinct ? ParseExpression(Precedence::kComparison) : ParseOperand());
  return NegatedIf(is_negated != is_distinct, start,
                   Make(start, Kind::kIsSame, ListOf(std::move(left), std::move(right))));
}

Parser::Parsed Parser::ParseInOrLike(size_t start, Expression left) {
  const bool is_negated = tokens_.Take("not");
  if (tokens_.Peek().Is("similar")) return tokens_.here().Unsupported("SIMILAR TO");
  const std::string word = absl::AsciiStrToLower(tokens_.Next().text);
  std::vector<Expression> operands = ListOf(std::move(left));
  if (word == "in") {
    TC_ASSIGN_OR_RETURN(const auto query, TakeSubquery());
    if (query == nullptr) {
      if (!tokens_.Take("(")) return tokens_.Expected("a list in parentheses");
      // A list of literals may stand at the deepest level.
      const auto parse = [&] { return ParseList(); };
      TC_ASSIGN_OR_RETURN(std::vector<Expression> list, Nested(parse, kMaxNesting + 1));
      if (!tokens_.Take(")")) return tokens_.Expected("a comma or a closing parenthesis");
      std::ranges::move(list, std::back_inserter(operands));
    }
    TC_ASSIGN_OR_RETURN(Expression test,
                        Make(start, query ? Kind::kAny : Kind::kIn, std::move(operands)));
    test.query = query;
    test.comparison = kEqual;
    return NegatedIf(is_negated, start, std::move(test));
  }
  const bool is_between = word == "between";
  if (is_between && tokens_.Peek().Is("symmetric")) {
    return tokens_.here().Unsupported("BETWEEN SYMMETRIC");
  }
  TC_ASSIGN_OR_RETURN(operands.emplace_back(), ParseExpression(Precedence::kText));
  if (tokens_.Take(is_between ? "and" : "escape")) {
    TC_ASSIGN_OR_RETURN(operands.emplace_back(), ParseExpression(Precedence::kText));
  } else if (is_between) {
    return tokens_.Expected("AND and the upper bound");
  }
  return NegatedIf(
      is_negated, start,
      Make(start, is_between ? Kind::kBetween : Kind::kCall, std::move(operands), word));
}

}  // namespace tablecheck
