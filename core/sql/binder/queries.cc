// The part of Binder for WITH, set operations, and a query's order and limit.
#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/sql/binder/binder.h"
#include "core/sql/binder/grouping.h"
#include "core/sql/plan/planner.h"
#include "core/sql/syntax/parser.h"
#include "core/sql/terms/conditions.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck {

namespace {

using Kind = Node::Kind;

}  // namespace

Block* Binder::WithNamedQueries(const Query& query, Block* outer) {
  for (const Query::Named& named : query.with) {
    const bool is_recursive = named.is_recursive && named.query->kind == Query::Kind::kUnion &&
                              named.query->operands.size() == 2;
    outer = &blocks_.emplace_back(
        Block{.outer = outer,
              .named = Block::Shared{named.query.get(), outer, &named.alias, is_recursive}});
  }
  return outer;
}

absl::StatusOr<Relation> Binder::BindQuery(const Query& query, Block* outer) {
  if (nodes_.size() > kMaxPlanNodes || depth_ >= kMaxRelations) return PlanTooLarge();
  outer = WithNamedQueries(query, outer);
  ++depth_;
  absl::StatusOr<Relation> relation = Relation();
  if (query.kind == Query::Kind::kSelect) {
    relation = BindSelect(query, outer);
  } else {
    relation = query.kind == Query::Kind::kNested ? BindInner(query.operands[0], outer)
                                                  : BindSetOperation(query, outer);
    if (relation.ok()) TC_RETURN_IF_ERROR(BindOrder(query, *relation, outer));
  }
  --depth_;
  TC_RETURN_IF_ERROR(relation.status());
  TC_RETURN_IF_ERROR(BindCut(query, *relation));
  return relation;
}

absl::Status Binder::BindCut(const Query& query, Relation& relation) {
  relation.place = query.order.empty() ? query.place : query.order[0].value.place;
  for (const std::optional<Expression>* clause : {&query.offset, &query.limit}) {
    if (!*clause) continue;
    TC_ASSIGN_OR_RETURN(const std::optional<int64_t> count,
                        BindCount(**clause, "a LIMIT or OFFSET"));
    relation.place = (*clause)->place;
    if (count.value_or(0) < 0) {
      if (binding_.dialect->negative_limits_keep_all) continue;
      return relation.place.Refuse(kInvalidValue, "a LIMIT or OFFSET cannot be negative");
    }
    if (clause == &query.limit) relation.cut.count = count;
    if (clause == &query.offset) relation.cut.offset = count.value_or(0);
  }
  relation.cut.with_ties = query.with_ties;
  return absl::OkStatus();
}

Direction Binder::DirectionOf(const OrderItem& item) {
  const auto puts_nulls_first = [&](const Dialect& dialect) {
    return item.has_nulls_first.value_or(
        dialect.nulls ==
        (item.is_descending ? Dialect::NullOrder::kLargest : Dialect::NullOrder::kSmallest));
  };
  const bool has_nulls_first = puts_nulls_first(*binding_.dialect);
  binding_.OfferDialects(
      [&](const Dialect& other) { return puts_nulls_first(other) != has_nulls_first; });
  return {item.is_descending, has_nulls_first, has_nulls_first && !item.has_nulls_first};
}

absl::StatusOr<Relation> Binder::BindInner(const Query& query, Block* outer) {
  TC_ASSIGN_OR_RETURN(Relation relation, BindQuery(query, outer));
  return AsInner(std::move(relation));
}

Relation Binder::AsInner(Relation relation) {
  if (!relation.cut.keeps_all()) {
    relation.node = nodes_.Add({.kind = Kind::kLimit,
                                .inputs = {relation.node},
                                .order = relation.order,
                                .cut = relation.cut,
                                .place = relation.place,
                                .chooses = true});
  }
  // Only as a branch of a union does quoted text still take its type from others.
  for (NamedColumn& column : relation.columns) {
    column.literal = column.term->is_literal ? column.term : nullptr;
    column.term = As(binding_, column.term, column.term->type);
  }
  return Relation{relation.node, std::move(relation.columns)};
}

absl::StatusOr<Relation> Binder::Read(Block::Shared& shared) {
  if (shared.recursion != nullptr) return ReadLastRound(shared);
  if (!shared.stored) {
    TC_ASSIGN_OR_RETURN(Relation relation, shared.is_recursive
                                               ? BindRecursion(shared)
                                               : BindInner(*shared.query, shared.outer));
    if (shared.alias != nullptr) {
      TC_RETURN_IF_ERROR(Rename(*shared.alias, shared.query->place, relation));
    }
    Relation stored = relation;
    Materialize(stored);
    // One that uses outer columns has other rows for each outer row, so it is bound for each use.
    if (!FreeColumnsOf(*stored.node).empty()) return relation;
    stored.node = nodes_.Store(stored.node, {});
    shared.stored = std::move(stored);
  }
  Node* const reader = nodes_.Add({.kind = Kind::kShared, .store = shared.stored->node});
  Relation relation{reader, shared.stored->columns};
  const auto read = [&](Term stored) {
    return stored == nullptr
               ? nullptr
               : reader->definitions.emplace_back(terms_.Column(*stored), stored).column;
  };
  // A join inside it may have repeated rows already, so its items stay apart.
  std::map<int, Item> items = {{0, NewItem(relation.node)}};
  for (NamedColumn& column : relation.columns) {
    const Term stored = column.term;
    if (!items.contains(stored->item)) {
      items[stored->item] = {++item_count_, read(stored->row_id)};
      binding_.copied_items[item_count_] = stored->item;
    }
    Scalar* const copy = NewColumn(stored, items[stored->item]);
    copy->is_total = read(stored->is_total);
    copy->is_key = stored->is_key;
    column.term = reader->definitions.emplace_back(copy, stored).column;
  }
  return relation;
}

Item Binder::NewItem(Node*& node) {
  Item item{++item_count_};
  if (binding_.Varies(Variation::Kind::kCountsRepeats)) {
    item.row_id = terms_.Column(*terms_.Whole(0));
    node = nodes_.Add({Kind::kRowIds, {node}, {}, {{item.row_id}}});
  }
  return item;
}

Scalar* Binder::NewColumn(Term like, Item item) {
  Scalar* const column = terms_.Column(*like);
  column->item = item.number;
  column->row_id = item.row_id;
  return column;
}

void Binder::Materialize(Relation& relation) {
  std::vector<Definition> definitions;
  for (NamedColumn& column : relation.columns) {
    if (column.term == nullptr) continue;
    Scalar* const copy = NewColumn(column.term, {column.term->item, column.term->row_id});
    copy->is_total = column.term->is_total;
    copy->is_key = column.term->is_key;
    column.term = definitions.emplace_back(copy, column.term).column;
  }
  relation.node = nodes_.Compute(relation.node, std::move(definitions));
}

absl::StatusOr<Relation> Binder::BindSetOperation(const Query& query, Block* outer) {
  std::vector<Relation> operands;
  for (const Query& operand : query.operands) {
    TC_ASSIGN_OR_RETURN(operands.emplace_back(), BindInner(operand, outer));
    if (operands.back().columns.size() != operands[0].columns.size()) {
      return query.place.Refuse(kSyntaxError, "its parts have different numbers of columns");
    }
  }
  terms_.place = query.place;
  const bool only_appends = query.kind == Query::Kind::kUnion && query.keeps_repeats;
  Node* const all = nodes_.Add({Kind::kUnion});
  for (const Relation& operand : operands) {
    all->inputs.push_back(nodes_.Add({Kind::kCompute, {operand.node}}));
  }
  Relation both{all};
  const Item item = NewItem(both.node);
  const auto add_column = [&](std::span<const Term> values, bool has_affinity = false) {
    Scalar* const column = NewColumn(values[0], item);
    static_cast<Traits&>(*column) = CommonTraits(values);
    column->has_affinity = has_affinity;
    for (size_t i = 0; i < values.size(); ++i) {
      all->inputs[i]->definitions.push_back({column, values[i]});
    }
    return all->definitions.emplace_back(column).column;
  };
  for (size_t i = 0; i < operands[0].columns.size(); ++i) {
    std::vector<Term> values;
    for (const Relation& operand : operands) {
      const NamedColumn& column = operand.columns[i];
      values.push_back(column.literal != nullptr ? column.literal : column.term);
    }
    if (!only_appends && IsUntyped(values[0]) && IsUntyped(values[1])) {
      TC_RETURN_IF_ERROR(CheckDatesCanMeet(*values[0], *values[1]));
    }
    TC_RETURN_IF_ERROR(Unify(binding_, values));
    both.columns.push_back({operands[0].columns[i].name,
                            add_column(values, operands[0].columns[i].term->has_affinity)});
  }
  if (!only_appends) {
    TC_RETURN_IF_ERROR(
        KeepCommonOrOwn(query, add_column({{terms_.Boolean(true), terms_.Boolean(false)}}), both));
  }
  return both;
}

// Each distinct row is counted on both sides, and the counts say how often it is kept.
absl::Status Binder::KeepCommonOrOwn(const Query& query, Term is_first, Relation& both) {
  Node* const groups = both.node = nodes_.Add({Kind::kAggregate, {both.node}});
  Grouping rows(binding_, groups, query.keeps_repeats ? Item() : NewItem(both.node));
  for (NamedColumn& column : both.columns) column.term = rows.AddKey(column.term);
  if (query.kind == Query::Kind::kUnion) return absl::OkStatus();
  const Term zero = terms_.Whole(0);
  const Term first = rows.Count(terms_.OnlyWhere(is_first, is_first));
  const Term second = Minus(terms_, rows.CountRows(), first);
  const bool intersects = query.kind == Query::Kind::kIntersect;
  const Term common = terms_.Choice({terms_.Compare(first, kLess, second), first, second});
  if (!query.keeps_repeats) {
    both.node = nodes_.Filter(both.node, {intersects ? terms_.Compare(common, kGreater, zero)
                                                     : terms_.Compare(second, kEqual, zero)});
    return absl::OkStatus();
  }
  const Term count = AsWhole(binding_, intersects ? common : Minus(terms_, first, common));
  both.node = nodes_.Add({Kind::kSeries, {both.node}, {}, {{terms_.Column(*zero), count}}});
  return absl::OkStatus();
}

absl::Status Binder::BindOrder(const Query& query, Relation& relation, Block* outer) {
  Block& block = blocks_.emplace_back(outer, relation.columns);
  for (const OrderItem& item : query.order) {
    TC_ASSIGN_OR_RETURN(const std::optional<size_t> position,
                        PositionIn(item.value, relation.columns.size()));
    std::vector<Term> values;
    if (item.value.kind == Expression::Kind::kStar) {
      for (const NamedColumn& column : relation.columns) values.push_back(column.term);
    } else {
      TC_ASSIGN_OR_RETURN(values.emplace_back(),
                          position ? relation.columns[*position].term : Bind(item.value, block));
    }
    for (Term& value : values) {
      TC_ASSIGN_OR_RETURN(value, AsSortKey(binding_, value));
      relation.order.push_back({value, DirectionOf(item)});
    }
    Attach(block, values, relation.node);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<size_t>> Binder::PositionIn(const Expression& expression,
                                                         size_t column_count) {
  if (expression.kind == Expression::Kind::kText) {
    return expression.place.Refuse(kSyntaxError,
                                   "this is fixed text; a column's name takes double quotes");
  }
  if (expression.kind != Expression::Kind::kNumber) return std::nullopt;
  if (size_t position = 0;
      absl::SimpleAtoi(expression.text, &position) && position >= 1 && position <= column_count) {
    return position - 1;
  }
  return expression.place.Refuse(
      kSyntaxError, absl::StrCat("expected a column's position, from 1 to ", column_count));
}

}  // namespace tablecheck
