// Parses a SELECT by recursive descent. It takes what any dialect has, where only one reading fits.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/sql/dialects/dialect.h"
#include "core/sql/syntax/tokens.h"
#include "core/sql/syntax/tree.h"

namespace tablecheck {

inline constexpr int kMaxNesting = 64;     // Of parentheses, calls, subqueries and NOTs.
inline constexpr int kMaxHeight = 256;     // Operators that each take the result of the one before.
inline constexpr int kMaxRelations = 256;  // Tables, subqueries and set operations in one query.
inline constexpr size_t kMaxGroupingSets = 256;

// How tightly operators bind, from the loosest.
enum class Precedence : uint8_t {
  kOr,
  kAnd,
  kNot,
  kIs,
  kComparison,
  kIn,
  kText,
  kSum,
  kProduct,
  kPower,
  kZone,
  kSign,
};

class Parser {
 public:
  using Parsed = absl::StatusOr<Expression>;

  // A lone expression has no clauses around it, so there any word can be a column's name.
  enum class Input : uint8_t { kQuery, kExpression };

  Parser(std::string_view sql, Input input, const Dialect& dialect = Dialect::Usual(),
         std::string_view path = "")
      : tokens_(sql, path, dialect.brackets_quote_names), input_(input), dialect_(dialect) {}

  // All of the text. Trees borrow it.
  absl::StatusOr<Query> ParseStatement();
  // It stops before an operator that is looser than `loosest`.
  Parsed ParseExpression(Precedence loosest = Precedence::kOr);
  absl::StatusOr<std::string> ParseName(std::string_view what);
  Tokens& tokens() { return tokens_; }
  // Those that it has met.
  const std::set<std::string>& column_names() const { return column_names_; }
  // Whether it uses columns that it does not name, by * or by NATURAL.
  bool takes_all_columns() const { return star_count_ > 0; }
  const std::set<std::string>& table_names() const { return table_names_; }

 private:
  using Kind = Expression::Kind;

  // operators.cc
  template <typename Parse>
  auto Nested(Parse parse, int max_nesting = kMaxNesting) -> decltype(parse());
  Parsed Make(size_t start, Kind kind, std::vector<Expression> arguments, std::string text = "");
  Parsed MakeComparison(size_t start, std::vector<Expression> sides, Comparison comparison);
  Parsed NegatedIf(bool is_negated, size_t start, Parsed condition);

  absl::StatusOr<std::vector<Expression>> ParseList();
  Parsed ParsePrefixed();
  Parsed ParseSubscript(size_t start, Expression text);
  std::optional<Precedence> NextPrecedence() const;
  Parsed ParseInfix(size_t start, Expression left, Precedence precedence);
  // What stands on their right is at least as tight as `right`.
  Parsed ParseComparison(size_t start, Expression left, Precedence right);
  Parsed ParseIs(size_t start, Expression left, Precedence right);
  Parsed ParseInOrLike(size_t start, Expression left, Precedence right);

  // operands.cc
  bool IsReserved(const Token& token) const;
  Parsed ParseOperand();
  Parsed ParseParenthesized();
  Parsed ParseSubquery(size_t start, Kind kind, std::vector<Expression> arguments);
  Parsed ParseWord();
  Parsed ParseColumn();
  Parsed ParseCase();
  Parsed ParseType(size_t start, Expression value);
  Parsed ParseTypedLiteral();
  Parsed ParseCall();
  absl::StatusOr<std::vector<Expression>> ParseArguments(std::string& function);
  absl::Status ParseCallClauses(CallClauses& clauses);
  absl::StatusOr<WindowClause> ParseWindow();
  absl::Status ParseFrame(WindowClause& window);

  // queries.cc
  absl::StatusOr<Query> ParseQuery();
  absl::Status CountRelation();
  // The query in parentheses that comes next. If something else does, nothing is consumed.
  absl::StatusOr<std::shared_ptr<const Query>> TakeSubquery();
  absl::StatusOr<Query> ParseSetOperations(bool of_intersections);
  absl::StatusOr<Query> ParseSimpleQuery();
  absl::StatusOr<Query> ParseValues();
  absl::StatusOr<std::vector<Query::Named>> ParseWith();
  // Takes a comma, and says whether the list goes on after it.
  bool TakeCommaBeforeMore();
  absl::Status ParseStar(SelectItem& item);
  absl::Status ParseOutputs(Select& select);
  absl::StatusOr<Select> ParseSelect();
  absl::Status ParseGroupBy(Select& select);
  absl::StatusOr<std::vector<OrderItem>> ParseOrder();
  absl::Status ParseLimits(Query& query);
  absl::StatusOr<std::optional<std::string>> ParseAliasName();
  absl::StatusOr<std::vector<std::string>> ParseNames();
  // tables.cc
  bool IsAtJoin() const;
  absl::StatusOr<std::string> ParseFilePath();
  absl::StatusOr<FromItem> ParseFrom();
  absl::StatusOr<FromItem> ParseJoins();
  absl::StatusOr<FromItem> ParseTable();

  Tokens tokens_;
  Input input_;
  const Dialect& dialect_;
  std::set<std::string> column_names_;
  std::set<std::string> table_names_;
  std::vector<std::string> tables_read_;  // In turn, however often.
  int star_count_ = 0;                    // A NATURAL join counts as one.
  int nesting_ = 0;
  int relation_count_ = 0;
};

template <typename Parse>
auto Parser::Nested(Parse parse, int max_nesting) -> decltype(parse()) {
  if (nesting_ >= max_nesting) {
    return tokens_.here().Refuse(
        kLimitExceeded, "SQL may be nested at most " + std::to_string(kMaxNesting) + " deep");
  }
  ++nesting_;
  auto result = parse();
  --nesting_;
  return result;
}

// A list of the expressions, which are moved and not copied.
template <typename... Expressions>
std::vector<Expression> ListOf(Expressions... expressions) {
  std::vector<Expression> list;
  (list.push_back(std::move(expressions)), ...);
  return list;
}

}  // namespace tablecheck
