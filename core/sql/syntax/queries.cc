// The part of Parser that reads a query's clauses.
#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/names.h"
#include "core/base/text.h"
#include "core/sql/syntax/parser.h"

namespace tablecheck {
namespace {

using GroupingSets = std::vector<std::vector<size_t>>;

// For clauses of its own, a query that already has some is put inside another.
Query WithRoomForClauses(Query query) {
  if (query.with.empty() && query.order.empty() && !query.limit && !query.offset) return query;
  Query outer{Query::Kind::kNested, query.place};
  outer.operands.push_back(std::move(query));
  return outer;
}

// Each set of `one` with each of `other`.
GroupingSets Product(const GroupingSets& one, const GroupingSets& other) {
  GroupingSets product;
  for (const std::vector<size_t>& start : one) {
    for (const std::vector<size_t>& end : other) {
      if (product.size() > kMaxGroupingSets) return product;
      std::ranges::copy(end, std::back_inserter(product.emplace_back(start)));
    }
  }
  return product;
}

}  // namespace

absl::StatusOr<Query> Parser::ParseStatement() {
  TC_ASSIGN_OR_RETURN(Query query, ParseQuery());
  if (tokens_.Peek().IsOneOf("for into tablesample")) {
    return tokens_.here().Unsupported(absl::AsciiStrToUpper(tokens_.Peek().text));
  }
  const bool is_ended = tokens_.Take(";");
  while (tokens_.Take(";")) {
  }
  if (tokens_.Peek().kind == Token::Kind::kEnd) return query;
  return tokens_.Expected(is_ended ? "just one SELECT" : "the query's next clause, or its end");
}

absl::Status Parser::CountRelation() {
  if (++relation_count_ <= kMaxRelations) return absl::OkStatus();
  return tokens_.here().Refuse(
      kLimitExceeded,
      absl::StrCat("a query may have at most ", kMaxRelations, " SELECTs and tables together"));
}

absl::StatusOr<std::shared_ptr<const Query>> Parser::TakeSubquery() {
  size_t opened = 0;
  while (tokens_.Peek(opened).Is("(") && opened <= kMaxNesting) ++opened;
  const Token& first = tokens_.Peek(opened);
  if (opened == 0 || !first.IsOneOf("select with values from")) return nullptr;
  // There these words may be columns.
  if (input_ == Input::kExpression || (first.Is("values") && !tokens_.Peek(opened + 1).Is("("))) {
    return nullptr;
  }
  // ((SELECT 1) + 2) starts as ((SELECT 1) UNION (SELECT 2)) does.
  for (size_t ahead = opened, depth = opened; opened > 1; ++ahead) {
    const Token& token = tokens_.Peek(ahead);
    if (token.kind == Token::Kind::kEnd) break;
    if (token.Is("(")) ++depth;
    if (!token.Is(")") || --depth >= opened) continue;
    opened = depth;
    if (!tokens_.Peek(ahead + 1).IsOneOf(") union intersect except order limit offset fetch")) {
      return nullptr;
    }
  }
  tokens_.Next();
  TC_ASSIGN_OR_RETURN(Query query, Nested([&] { return ParseQuery(); }));
  TC_RETURN_IF_ERROR(tokens_.Expect(")"));
  return std::make_shared<const Query>(std::move(query));
}

absl::StatusOr<std::vector<Query::Named>> Parser::ParseWith() {
  std::vector<Query::Named> with;
  if (!tokens_.Take("with")) return with;
  const bool may_recurse = tokens_.Take("recursive") || dialect_.has_flat_grammar;
  do {
    Query::Named& named = with.emplace_back();
    TC_ASSIGN_OR_RETURN(named.alias.table, ParseName("a name"));
    TC_ASSIGN_OR_RETURN(named.alias.columns, ParseNames());
    TC_RETURN_IF_ERROR(tokens_.Expect("as"));
    if (!tokens_.Take("materialized")) tokens_.Take("not materialized");
    const size_t known = tables_read_.size();
    TC_ASSIGN_OR_RETURN(named.query, TakeSubquery());
    if (named.query == nullptr) return tokens_.Expected("a SELECT in parentheses");
    named.is_recursive =
        may_recurse &&
        std::ranges::any_of(std::span(tables_read_).subspan(known), [&](const std::string& name) {
          return NamesAreAlike(name, named.alias.table);
        });
  } while (tokens_.Take(","));
  return with;
}

absl::StatusOr<Query> Parser::ParseQuery() {
  TC_ASSIGN_OR_RETURN(const std::vector<Query::Named> with, ParseWith());
  TC_ASSIGN_OR_RETURN(Query query, ParseSetOperations(/*of_intersections=*/false));
  const bool has_limits = tokens_.Peek().IsOneOf("limit offset fetch");
  // A limit after parentheses goes with the order inside them.
  if (tokens_.Peek().Is("order") || (has_limits && (query.limit || query.offset))) {
    query = WithRoomForClauses(std::move(query));
    TC_ASSIGN_OR_RETURN(query.order, ParseOrder());
  }
  query.with.insert(query.with.begin(), with.begin(), with.end());
  TC_RETURN_IF_ERROR(ParseLimits(query));
  return query;
}

absl::StatusOr<Query> Parser::ParseSetOperations(bool of_intersections) {
  const auto parse_operand = [&] {
    return of_intersections || dialect_.has_flat_grammar
               ? ParseSimpleQuery()
               : ParseSetOperations(/*of_intersections=*/true);
  };
  TC_ASSIGN_OR_RETURN(Query left, parse_operand());
  while (tokens_.Peek().IsOneOf(of_intersections ? "intersect" : "union except intersect")) {
    Query both{Query::Kind::kIntersect, tokens_.here()};
    if (const Token& word = tokens_.Next(); !word.Is("intersect")) {
      both.kind = word.Is("union") ? Query::Kind::kUnion : Query::Kind::kExcept;
    }
    both.keeps_repeats = !tokens_.Take("distinct") && tokens_.Take("all");
    both.operands.push_back(std::move(left));
    TC_ASSIGN_OR_RETURN(both.operands.emplace_back(), parse_operand());
    left = std::move(both);
  }
  return left;
}

absl::StatusOr<Query> Parser::ParseSimpleQuery() {
  if (tokens_.Take("(")) {
    TC_ASSIGN_OR_RETURN(Query query, Nested([&] { return ParseQuery(); }));
    TC_RETURN_IF_ERROR(tokens_.Expect(")"));
    return query;
  }
  TC_RETURN_IF_ERROR(CountRelation());
  if (tokens_.Peek().Is("values")) return ParseValues();
  Query query{.place = tokens_.here()};
  if (tokens_.Peek().IsOneOf("pivot unpivot by")) {
    return tokens_.here().Unsupported(tokens_.Peek().Is("by") ? "BY NAME" : "PIVOT");
  }
  if (!tokens_.Peek().IsOneOf("select from")) {
    return tokens_.Expected("SELECT; nothing else can be checked");
  }
  TC_ASSIGN_OR_RETURN(query.select, ParseSelect());
  return query;
}

absl::StatusOr<Query> Parser::ParseValues() {
  Query rows{.kind = Query::Kind::kUnion, .place = tokens_.here(), .keeps_repeats = true};
  tokens_.Next();
  do {
    Query& row = rows.operands.emplace_back(Query{.place = tokens_.here()});
    TC_RETURN_IF_ERROR(tokens_.Expect("("));
    TC_ASSIGN_OR_RETURN(std::vector<Expression> values, ParseList());
    TC_RETURN_IF_ERROR(tokens_.Expect(")"));
    std::vector<SelectItem>& items = row.select.items;
    for (Expression& value : values) {
      items.push_back({std::move(value), absl::StrCat("column", items.size() + 1)});
    }
  } while (tokens_.Take(","));
  return rows;
}

bool Parser::TakeCommaBeforeMore() {
  if (!tokens_.Take(",")) return false;
  const Token& next = tokens_.Peek();
  return input_ == Input::kExpression
             ? !next.Is(")")
             : next.kind != Token::Kind::kEnd &&
                   !next.IsOneOf(
                       ") ; from where having window qualify order limit union intersect except");
}

absl::Status Parser::ParseStar(SelectItem& item) {
  ++star_count_;
  if (tokens_.Take("exclude")) {
    const bool is_list = tokens_.Take("(");
    do {
      if (!tokens_.Peek().is_name()) return tokens_.Expected("a column's name");
      TC_ASSIGN_OR_RETURN(item.excluded.emplace_back(), ParseColumn());
    } while (is_list && TakeCommaBeforeMore());
    if (is_list) TC_RETURN_IF_ERROR(tokens_.Expect(")"));
  }
  if (tokens_.Peek().Is("rename")) return tokens_.here().Unsupported("RENAME");
  if (!tokens_.Take("replace")) return absl::OkStatus();
  const bool is_list = tokens_.Take("(");
  do {
    SelectItem& other = item.replaced.emplace_back();
    TC_ASSIGN_OR_RETURN(other.value, ParseExpression());
    TC_RETURN_IF_ERROR(tokens_.Expect("as"));
    TC_ASSIGN_OR_RETURN(other.alias, ParseName("a column's name"));
  } while (is_list && TakeCommaBeforeMore());
  return is_list ? tokens_.Expect(")") : absl::OkStatus();
}

absl::Status Parser::ParseOutputs(Select& select) {
  if (tokens_.Take("distinct on (")) {
    TC_ASSIGN_OR_RETURN(select.distinct_on, ParseList());
    TC_RETURN_IF_ERROR(tokens_.Expect(")"));
  } else {
    select.is_distinct = !tokens_.Take("all") && tokens_.Take("distinct");
  }
  if (tokens_.Peek().Is("top") && tokens_.Peek(1).kind == Token::Kind::kNumber) {
    return tokens_.here().Unsupported("TOP, unlike LIMIT,");
  }
  do {
    SelectItem& item = select.items.emplace_back();
    const size_t start = tokens_.position();
    TC_ASSIGN_OR_RETURN(item.value,
                        tokens_.Take("*") ? Make(start, Kind::kStar, {}) : ParseExpression());
    if (Expression& call = item.value; call.kind == Kind::kCall && call.text == "columns" &&
                                       call.arguments.size() == 1 &&
                                       call.arguments[0].kind == Kind::kText) {
      call = {.kind = Kind::kStar, .text = call.arguments[0].text, .place = call.place};
    }
    if (item.value.kind == Kind::kStar) {
      TC_RETURN_IF_ERROR(ParseStar(item));
    } else {
      TC_ASSIGN_OR_RETURN(item.alias, ParseAliasName());
    }
  } while (TakeCommaBeforeMore());
  return absl::OkStatus();
}

absl::StatusOr<Select> Parser::ParseSelect() {
  Select select;
  const size_t start = tokens_.position();
  if (tokens_.Take("from")) {
    TC_ASSIGN_OR_RETURN(select.from, ParseFrom());
  }
  if (tokens_.Take("select")) {
    TC_RETURN_IF_ERROR(ParseOutputs(select));
  } else {
    TC_ASSIGN_OR_RETURN(select.items.emplace_back().value, Make(start, Kind::kStar, {}));
    ++star_count_;
  }
  if (!select.from && tokens_.Take("from")) {
    TC_ASSIGN_OR_RETURN(select.from, ParseFrom());
  }
  if (tokens_.Take("where")) {
    TC_ASSIGN_OR_RETURN(select.where, ParseExpression());
  }
  if (tokens_.Take("group by")) TC_RETURN_IF_ERROR(ParseGroupBy(select));
  if (tokens_.Take("having")) {
    TC_ASSIGN_OR_RETURN(select.having, ParseExpression());
  }
  for (bool has_more = tokens_.Take("window"); has_more; has_more = tokens_.Take(",")) {
    auto& [name, window] = select.windows.emplace_back();
    TC_ASSIGN_OR_RETURN(name, ParseName("a window's name"));
    TC_RETURN_IF_ERROR(tokens_.Expect("as"));
    TC_ASSIGN_OR_RETURN(window, ParseWindow());
  }
  if (tokens_.Take("qualify")) {
    TC_ASSIGN_OR_RETURN(select.qualify, ParseExpression());
  }
  return select;
}

absl::Status Parser::ParseGroupBy(Select& select) {
  if (tokens_.Peek().Is("distinct")) return tokens_.here().Unsupported("GROUP BY DISTINCT");
  select.groups_by_all = tokens_.Take("all");
  if (select.groups_by_all) return absl::OkStatus();
  // One value, or any number in parentheses.
  const auto parse_set = [&]() -> absl::StatusOr<std::vector<size_t>> {
    std::vector<size_t> set;
    if (tokens_.Take("( )")) return set;
    TC_ASSIGN_OR_RETURN(Expression value, ParseExpression());
    for (Expression& key :
         value.kind == Kind::kRow ? std::span(value.arguments) : std::span(&value, 1)) {
      set.push_back(select.group_by.size());
      select.group_by.push_back(std::move(key));
    }
    return set;
  };
  select.grouping_sets = {{}};
  do {
    const Place place = tokens_.here();
    const bool is_rollup = tokens_.Take("rollup (");
    const bool is_cube = !is_rollup && tokens_.Take("cube (");
    const bool is_list = is_rollup || is_cube || tokens_.Take("grouping sets (");
    GroupingSets sets(is_rollup || is_cube ? 1 : 0);
    do {
      TC_ASSIGN_OR_RETURN(const std::vector<size_t> set, parse_set());
      if (is_cube) {
        sets = Product(sets, {set, {}});
      } else {
        sets.insert(sets.begin(), is_rollup ? Product({sets[0]}, {set})[0] : set);
      }
    } while (is_list && sets.size() <= kMaxGroupingSets && tokens_.Take(","));
    select.grouping_sets = Product(select.grouping_sets, sets);
    if (select.grouping_sets.size() > kMaxGroupingSets) {
      return place.Refuse(kLimitExceeded, absl::StrCat("there may be at most ", kMaxGroupingSets,
                                                       " grouping sets"));
    }
    if (is_list) TC_RETURN_IF_ERROR(tokens_.Expect(")"));
  } while (TakeCommaBeforeMore());
  if (tokens_.Peek().Is("with")) {
    return tokens_.here().Unsupported("WITH ROLLUP, unlike ROLLUP (a, b),");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<OrderItem>> Parser::ParseOrder() {
  std::vector<OrderItem> order;
  for (bool has_more = tokens_.Take("order by"); has_more; has_more = tokens_.Take(",")) {
    auto& [value, is_descending, has_nulls_first] = order.emplace_back();
    const size_t start = tokens_.position();
    TC_ASSIGN_OR_RETURN(value, input_ == Input::kQuery && tokens_.Take("all")
                                   ? Make(start, Kind::kStar, {})
                                   : ParseExpression());
    if (tokens_.Peek().Is("using")) return tokens_.here().Unsupported("ORDER BY with USING");
    is_descending = !tokens_.Take("asc") && tokens_.Take("desc");
    if (tokens_.Take("nulls first")) has_nulls_first = true;
    if (!has_nulls_first && tokens_.Take("nulls last")) has_nulls_first = false;
  }
  return order;
}

absl::Status Parser::ParseLimits(Query& query) {
  const auto take_rows = [&] { return tokens_.Take("rows") || tokens_.Take("row"); };
  while (true) {
    const size_t start = tokens_.position();
    if (!query.offset && tokens_.Take("offset")) {
      TC_ASSIGN_OR_RETURN(query.offset, ParseExpression());
      take_rows();
    } else if (!query.limit && tokens_.Take("limit")) {
      TC_ASSIGN_OR_RETURN(query.limit,
                          tokens_.Take("all") ? Make(start, Kind::kNull, {}) : ParseExpression());
      if (!query.offset && tokens_.Take(",")) {
        query.offset = std::move(query.limit);
        TC_ASSIGN_OR_RETURN(query.limit, ParseExpression());
      }
    } else if (!query.limit && (tokens_.Take("fetch first") || tokens_.Take("fetch next"))) {
      TC_ASSIGN_OR_RETURN(query.limit, tokens_.Peek().IsOneOf("row rows")
                                           ? Make(start, Kind::kNumber, {}, "1")
                                           : ParseExpression());
      if (!take_rows()) return tokens_.Expected("ROWS");
      query.with_ties = tokens_.Take("with ties");
      if (!query.with_ties) TC_RETURN_IF_ERROR(tokens_.Expect("only"));
      if (query.with_ties && query.order.empty()) {
        return tokens_.PlaceFrom(start).Refuse(kSyntaxError, "WITH TIES needs an ORDER BY");
      }
    } else {
      return absl::OkStatus();
    }
  }
}

absl::StatusOr<std::optional<std::string>> Parser::ParseAliasName() {
  if (tokens_.Take("as")) {
    if (tokens_.Peek().kind == Token::Kind::kText) return tokens_.Next().text;
    return ParseName("a name, in double quotes unless it is a plain word");
  }
  if (!tokens_.Peek().is_name() || IsReserved(tokens_.Peek()) || IsAtJoin()) return std::nullopt;
  return tokens_.Next().text;
}

absl::StatusOr<std::vector<std::string>> Parser::ParseNames() {
  std::vector<std::string> names;
  if (!tokens_.Take("(")) return names;
  do {
    TC_ASSIGN_OR_RETURN(names.emplace_back(), ParseName("a column's name"));
  } while (tokens_.Take(","));
  TC_RETURN_IF_ERROR(tokens_.Expect(")"));
  return names;
}

}  // namespace tablecheck
