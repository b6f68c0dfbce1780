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

constexpr std::string_view kIsWords = "is isnull notnull";
constexpr std::string_view kInWords = "between in like ilike similar glob";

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
  } while (TakeCommaBeforeMore());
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
  while (tokens_.Peek().IsOneOf(":: [")) {
    TC_ASSIGN_OR_RETURN(value, tokens_.Next().Is("::") ? ParseType(start, std::move(value))
                                                       : ParseSubscript(start, std::move(value)));
  }
  // Text is always in the order of its bytes.
  if (tokens_.Take("collate") && !IsOneOf(tokens_.Next().text, "C binary")) {
    return tokens_.PlaceFrom(start).Unsupported("a collation other than \"C\"");
  }
  return value;
}

Parser::Parsed Parser::ParseSubscript(size_t start, Expression text) {
  std::vector<Expression> arguments = ListOf(std::move(text));
  const auto parse_end = [&](std::string_view next, const char* otherwise) {
    return tokens_.Peek().Is(next) ? Make(start, Kind::kNumber, {}, otherwise)
                                   : Nested([&] { return ParseExpression(); });
  };
  TC_ASSIGN_OR_RETURN(arguments.emplace_back(), parse_end(":", "1"));
  const bool is_slice = tokens_.Take(":");
  if (is_slice) {
    TC_ASSIGN_OR_RETURN(arguments.emplace_back(), parse_end("]", "-1"));
  }
  TC_RETURN_IF_ERROR(tokens_.Expect("]"));
  return Make(start, Kind::kCall, std::move(arguments), is_slice ? "slice" : "subscript");
}

std::optional<Precedence> Parser::NextPrecedence() const {
  using enum Precedence;
  struct Operators {
    std::string_view spellings;
    Precedence usual;
    Precedence flat = usual;
  };
  constexpr auto kOperators = std::to_array<Operators>({
      {"or", kOr},
      {"and", kAnd},
      {kIsWords, kIs, kComparison},
      {"= == <> !=", kComparison},
      {"< <= > >=", kComparison, kIn},
      {kInWords, kIn, kComparison},
      {"|| ~ ~* !~ !~*", kText, kPower},
      {"+ -", kSum},
      {"* / // %", kProduct},
      {"^ **", kPower},
  });
  if (tokens_.Peek().Is("at") && tokens_.Peek(1).Is("time")) return kZone;
  const size_t ahead = tokens_.Peek().Is("not") ? 1 : 0;
  const Token& token = tokens_.Peek(ahead);
  // It may also be an alias.
  if (token.Is("glob") && tokens_.Peek(ahead + 1).kind != Token::Kind::kText) return std::nullopt;
  for (const auto& [spellings, usual, flat] : kOperators) {
    if (token.IsOneOf(spellings) && (ahead == 0 || usual == kIn)) {
      return dialect_.has_flat_grammar ? flat : usual;
    }
  }
  return std::nullopt;
}

Parser::Parsed Parser::ParseInfix(size_t start, Expression left, Precedence precedence) {
  const Token& next = tokens_.Peek();
  if (next.IsOneOf(kIsWords)) return ParseIs(start, std::move(left), Tighter(precedence));
  if (next.IsOneOf("= == <> != < <= > >=")) {
    return ParseComparison(start, std::move(left), Tighter(precedence));
  }
  if (next.Is("not") || next.IsOneOf(kInWords)) {
    return ParseInOrLike(start, std::move(left), Tighter(precedence));
  }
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

Parser::Parsed Parser::ParseComparison(size_t start, Expression left, Precedence right) {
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
  TC_ASSIGN_OR_RETURN(Expression other, ParseExpression(right));
  if (!dialect_.has_flat_grammar && NextPrecedence() == Precedence::kComparison) {
    return tokens_.Expected("AND or OR between two comparisons");
  }
  return MakeComparison(start, ListOf(std::move(left), std::move(other)), comparison);
}

Parser::Parsed Parser::ParseIs(size_t start, Expression left, Precedence right) {
  const Token& word = tokens_.Next();
  const bool is_negated = word.Is("notnull") || (word.Is("is") && tokens_.Take("not"));
  if (!word.Is("is") || tokens_.Take("null") || tokens_.Take("unknown")) {
    return NegatedIf(is_negated, start, Make(start, Kind::kIsNull, ListOf(std::move(left))));
  }
  const bool is_distinct = tokens_.Take("distinct from");
  const bool takes_any = is_distinct || dialect_.has_flat_grammar;
  if (!takes_any && !tokens_.Peek().IsOneOf("true false")) {
    return tokens_.Expected("NULL, TRUE, FALSE or DISTINCT FROM");
  }
  TC_ASSIGN_OR_RETURN(Expression other, takes_any ? ParseExpression(right) : ParseOperand());
  // Unlike a comparison with it, IS TRUE holds of every number but 0.
  if (!is_distinct && other.kind == Kind::kBoolean && dialect_.booleans_are_numbers) {
    TC_ASSIGN_OR_RETURN(left, NegatedIf(true, start, NegatedIf(true, start, std::move(left))));
  }
  return NegatedIf(is_negated != is_distinct, start,
                   Make(start, Kind::kIsSame, ListOf(std::move(left), std::move(other))));
}

Parser::Parsed Parser::ParseInOrLike(size_t start, Expression left, Precedence right) {
  const bool is_negated = tokens_.Take("not");
  const std::string word = absl::AsciiStrToLower(tokens_.Next().text);
  if (word == "similar") TC_RETURN_IF_ERROR(tokens_.Expect("to"));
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
  TC_ASSIGN_OR_RETURN(operands.emplace_back(), ParseExpression(right));
  if (tokens_.Take(is_between ? "and" : "escape")) {
    TC_ASSIGN_OR_RETURN(operands.emplace_back(), ParseExpression(right));
  } else if (is_between) {
    return tokens_.Expected("AND and the upper bound");
  }
  // As a function, it takes its pattern first.
  if (word == "glob") std::swap(operands[0], operands[1]);
  return NegatedIf(
      is_negated, start,
      Make(start, is_between ? Kind::kBetween : Kind::kCall, std::move(operands), word));
}

}  // namespace tablecheck
