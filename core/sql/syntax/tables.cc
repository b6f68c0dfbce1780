// The part of Parser that reads FROM.
#include <filesystem>
#include <utility>

#include "core/sql/syntax/parser.h"

namespace tablecheck {

bool Parser::IsAtJoin() const {
  // Where an engine lacks these joins, their words are aliases.
  const bool has_more_joins = dialect_.has_lists || !dialect_.is_named();
  return tokens_.Peek().IsOneOf("natural cross inner left right full join") ||
         (has_more_joins && tokens_.Peek().IsOneOf("asof semi anti positional") &&
          tokens_.Peek(1).IsOneOf("join left inner right full"));
}

absl::StatusOr<FromItem> Parser::ParseFrom() {
  TC_ASSIGN_OR_RETURN(FromItem left, ParseJoins());
  while (TakeCommaBeforeMore()) {
    FromItem both{FromItem::Kind::kInner, tokens_.here()};
    both.sides.push_back(std::move(left));
    TC_ASSIGN_OR_RETURN(both.sides.emplace_back(), ParseJoins());
    left = std::move(both);
  }
  return left;
}

absl::StatusOr<FromItem> Parser::ParseJoins() {
  using enum FromItem::Kind;
  const bool is_flat = dialect_.has_flat_grammar;
  TC_ASSIGN_OR_RETURN(FromItem left, ParseTable());
  while (IsAtJoin() || (is_flat && tokens_.Peek().Is(","))) {
    const size_t start = tokens_.position();
    if (tokens_.Peek().Is("positional")) return tokens_.here().Unsupported("POSITIONAL JOIN");
    FromItem both{
        .kind = kInner, .is_natural = tokens_.Take("natural"), .is_as_of = tokens_.Take("asof")};
    const bool is_cross = tokens_.Take("cross");
    for (const auto& [word, kind] : {std::pair("inner", kInner),
                                     {"left", kLeft},
                                     {"right", kRight},
                                     {"full", kFull},
                                     {"semi", kSemi},
                                     {"anti", kAnti}}) {
      if (both.kind == kInner && tokens_.Take(word)) both.kind = kind;
    }
    if (both.kind >= kLeft) tokens_.Take("outer");
    if (tokens_.position() > start || !tokens_.Take(",")) {
      TC_RETURN_IF_ERROR(tokens_.Expect("join"));
    }
    both.sides.push_back(std::move(left));
    if (both.is_natural) ++star_count_;
    const bool needs_condition = !is_cross && !both.is_natural && !is_flat;
    // In `a JOIN b JOIN c ON x ON y`, the first ON is for b and c.
    TC_ASSIGN_OR_RETURN(both.sides.emplace_back(), needs_condition ? ParseJoins() : ParseTable());
    both.place = tokens_.PlaceFrom(start);
    const bool takes_condition = needs_condition || (is_flat && !both.is_natural);
    if (takes_condition && tokens_.Take("on")) {
      TC_ASSIGN_OR_RETURN(both.on, ParseExpression());
    } else if (takes_condition && tokens_.Peek(1).Is("(") && tokens_.Take("using")) {
      TC_ASSIGN_OR_RETURN(both.shared_columns, ParseNames());
    } else if (needs_condition) {
      return tokens_.Expected("ON or USING; for every pair of rows, write CROSS JOIN");
    }
    left = std::move(both);
  }
  return left;
}

// It only names a table that was given. Nothing is opened for a query.
absl::StatusOr<std::string> Parser::ParseFilePath() {
  if (tokens_.Peek().kind == Token::Kind::kText) return tokens_.Next().text;
  if (!tokens_.Peek().IsOneOf("read_csv read_csv_auto read_parquet parquet_scan read_json "
                              "read_json_auto read_ndjson read_xlsx")) {
    return tokens_.here().Unsupported("a function in FROM");
  }
  const Token& path = tokens_.Peek(2);
  const Place place = tokens_.here();
  tokens_.Rewind(tokens_.position() + (path.kind == Token::Kind::kText ? 3 : 0));
  while (tokens_.Take(", header = true") || tokens_.Take(", auto_detect = true")) {
  }
  if (!tokens_.Take(")")) {
    return place.Unsupported("reading with more than a path, unlike the check's own options,");
  }
  return path.text;
}

absl::StatusOr<FromItem> Parser::ParseTable() {
  TC_RETURN_IF_ERROR(CountRelation());
  FromItem item{.kind = FromItem::Kind::kSubquery, .is_lateral = tokens_.Take("lateral")};
  const size_t start = tokens_.position();
  TC_ASSIGN_OR_RETURN(item.query, TakeSubquery());
  std::shared_ptr<Query> of_function;
  if (item.query == nullptr && tokens_.Take("(")) {
    TC_ASSIGN_OR_RETURN(item, Nested([&] { return ParseJoins(); }));
    TC_RETURN_IF_ERROR(tokens_.Expect(")"));
    if (!tokens_.Peek().Is("as")) return item;
    return tokens_.here().Unsupported("a name for a join");
  }
  if (item.query == nullptr && tokens_.Peek().Is("generate_series") && tokens_.Peek(1).Is("(")) {
    item.query = of_function = std::make_shared<Query>(Query{.place = tokens_.here()});
    item.is_lateral = true;
    TC_ASSIGN_OR_RETURN(of_function->select.items.emplace_back().value,
                        Nested([&] { return ParseCall(); }));
  } else if (item.query == nullptr) {
    item.kind = FromItem::Kind::kTable;
    if (tokens_.Peek().kind == Token::Kind::kText || tokens_.Peek(1).Is("(")) {
      TC_ASSIGN_OR_RETURN(item.name, ParseFilePath());
      item.alias.table = std::filesystem::path(item.name).stem();
    } else {
      if (IsReserved(tokens_.Peek())) return tokens_.Expected("a table's name");
      do {
        item.schema = item.name;
        TC_ASSIGN_OR_RETURN(item.name, ParseName("a table's name"));
      } while (tokens_.Take("."));
      item.alias.table = item.name;
    }
    table_names_.insert(item.name);
    if (item.schema.empty()) tables_read_.push_back(item.name);
  }
  item.place = tokens_.PlaceFrom(start);
  TC_ASSIGN_OR_RETURN(const std::optional<std::string> alias, ParseAliasName());
  if (of_function) of_function->select.items[0].alias = alias;
  if (alias) {
    item.alias.table = *alias;
    TC_ASSIGN_OR_RETURN(item.alias.columns, ParseNames());
  }
  return item;
}

}  // namespace tablecheck
