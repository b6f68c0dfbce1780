// The part of Binder for FROM and WHERE.
#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "core/base/names.h"
#include "core/base/text.h"
#include "core/sql/binder/binder.h"
#include "core/sql/terms/conditions.h"
#include "core/sql/terms/conversions.h"
#include "core/sql/terms/source.h"

namespace tablecheck {
namespace {

using Kind = Node::Kind;

// How many rows tools show, or can hold.
constexpr std::array<size_t, 9> kPreviews = {10, 20, 50, 100, 500, 1000, 10'000, 65'535, 1'048'575};

void AddTermsOf(const Expression& condition, std::vector<const Expression*>& terms) {
  if (condition.kind != Expression::Kind::kAnd) return terms.push_back(&condition);
  for (const Expression& part : condition.arguments) AddTermsOf(part, terms);
}

// Without it there would be every pair of rows, which nobody does by mistake.
bool JoinsTables(const Expression& term) {
  const std::vector<Expression>& sides = term.arguments;
  return term.kind == Expression::Kind::kIn && sides.size() == 2 &&
         std::ranges::count(sides, Expression::Kind::kColumn, &Expression::kind) == 2;
}

}  // namespace

absl::StatusOr<Relation> Binder::BindFrom(const FromItem& item, Block* outer, Block* lateral) {
  if (!item.sides.empty()) return BindJoin(item, outer, lateral);
  TC_ASSIGN_OR_RETURN(Relation relation,
                      item.query ? BindInner(*item.query, item.is_lateral ? lateral : outer)
                                 : BindTable(item, outer));
  TC_RETURN_IF_ERROR(Rename(item.alias, item.place, relation));
  return relation;
}

absl::Status Binder::Rename(const Alias& alias, const Place& place, Relation& relation) {
  if (alias.columns.size() > relation.columns.size()) {
    return place.Refuse(
        kSyntaxError, absl::StrCat(Quote(alias.table), " is given more names than it has columns"));
  }
  ++range_count_;
  for (size_t i = 0; NamedColumn& column : relation.columns) {
    column.table = alias.table;
    column.range = range_count_;
    column.is_merged = false;
    if (i < alias.columns.size()) column.name = alias.columns[i++];
  }
  return absl::OkStatus();
}

absl::StatusOr<Relation> Binder::BindTable(const FromItem& item, Block* outer) {
  const bool is_stored = !item.schema.empty() && catalog_(item.schema, item.name).ok();
  for (Block* level = outer; level != nullptr && !is_stored; level = level->outer) {
    if (level->named && NamesAreAlike(level->named->alias->table, item.name)) {
      return Read(*level->named);
    }
  }
  const absl::StatusOr<Source*> table = catalog_(item.schema, item.name);
  TC_RETURN_IF_ERROR(CauseOf(table.status()) == kUnknownTable.word
                         ? item.place.Locate(table.status())
                         : table.status());
  Node* const scan = nodes_.Add({.kind = Kind::kScan, .table = *table});
  Relation relation{scan};
  for (const size_t size : kPreviews) {
    if (static_cast<double>(size) < 4 * (*table)->estimated_rows() &&
        binding_.Varies(Variation::Kind::kFirstRowsOnly, item.name, size)) {
      scan->cut.count = size;
    }
  }
  const Item rows = NewItem(relation.node);
  for (const std::string& name : (*table)->column_names()) {
    relation.columns.push_back({name, nullptr, scan, relation.columns.size(), rows});
  }
  return relation;
}

Bound Binder::MergeColumns(const FromItem& join, Relation& left, Relation& right,
                           std::vector<NamedColumn>& merged) {
  std::vector<std::string> names = join.shared_columns;
  for (const NamedColumn& column :
       join.is_natural ? ColumnsOfStar(left.columns, "") : std::vector<NamedColumn>()) {
    TC_ASSIGN_OR_RETURN(const NamedColumn* other,
                        FindColumn(right.columns, {.text = column.name, .place = join.place}));
    if (other != nullptr) names.push_back(column.name);
  }
  std::vector<Term> tests;
  for (const std::string& name : names) {
    const Expression reference{.text = name, .place = join.place};
    std::vector<Term> sides;
    for (Relation* side : {&left, &right}) {
      TC_ASSIGN_OR_RETURN(const NamedColumn* column, FindColumn(side->columns, reference));
      if (column == nullptr) return UnknownColumn(side->columns, reference);
      TC_ASSIGN_OR_RETURN(sides.emplace_back(), column->Resolve(binding_));
      if (side == &left) merged.push_back({.name = column->name, .range = ++range_count_});
      side->columns[column - side->columns.data()].is_merged = true;
    }
    terms_.place = join.place;
    const Comparison comparison = join.is_as_of && &name == &names.back() ? kAtLeast : kEqual;
    TC_ASSIGN_OR_RETURN(tests.emplace_back(),
                        BindComparison(binding_, sides[0], comparison, sides[1]));
    // Under dynamic types the left one stays what it is.
    if (!binding_.dialect->has_dynamic_types || join.kind == FromItem::Kind::kFull) {
      TC_RETURN_IF_ERROR(Unify(binding_, sides));
    }
    merged.back().term = join.kind == FromItem::Kind::kFull
                             ? terms_.Coalesce(sides)
                             : sides[join.kind == FromItem::Kind::kRight ? 1 : 0];
  }
  return terms_.And(tests);
}

absl::StatusOr<Relation> Binder::JoinAsOf(const FromItem& join, Node* left, Node* right,
                                          Term condition, const Block& block) {
  const bool is_inner = join.kind == FromItem::Kind::kInner;
  if ((!is_inner && join.kind != FromItem::Kind::kLeft) || !block.pending.empty()) {
    return join.place.Unsupported(
        "an ASOF JOIN that has a subquery, or is neither inner nor left,");
  }
  const Term has_match = terms_.Column({Type::kBoolean});
  Node* const node =
      nodes_.Add({.kind = Kind::kAsOfJoin,
                  .inputs = {left, nodes_.Compute(right, {{has_match, terms_.Boolean(true)}})},
                  .conditions = ConjunctsOf(condition),
                  .place = join.place});
  return Relation{is_inner ? nodes_.Filter(node, {has_match}) : node, block.columns};
}

absl::StatusOr<Relation> Binder::BindJoin(const FromItem& join, Block* outer, Block* lateral) {
  using enum FromItem::Kind;
  TC_ASSIGN_OR_RETURN(Relation left, BindFrom(join.sides[0], outer, lateral));
  Block* const after_left =
      join.kind >= kRight ? lateral : &blocks_.emplace_back(lateral, left.columns);
  TC_ASSIGN_OR_RETURN(Relation right, BindFrom(join.sides[1], outer, after_left));
  if (join.kind >= kRight || join.is_as_of) Materialize(left);
  if (join.kind == kLeft || join.kind == kFull || join.is_as_of) Materialize(right);

  const bool only_filters = join.kind == kSemi || join.kind == kAnti;
  const std::vector<NamedColumn> own_columns = left.columns;
  Block& block = blocks_.emplace_back(outer);
  TC_ASSIGN_OR_RETURN(Term condition, MergeColumns(join, left, right, block.columns));
  for (const Relation* side : {&left, &right}) {
    block.columns.insert(block.columns.end(), side->columns.begin(), side->columns.end());
  }
  if (join.on) {
    TC_ASSIGN_OR_RETURN(condition, BindCondition(*join.on, block));
  }
  if (join.is_as_of) return JoinAsOf(join, left.node, right.node, condition, block);
  if (only_filters) block.columns = own_columns;
  if (join.kind == kRight) std::swap(left, right);
  bool is_inner = join.kind == kInner;
  if (join.kind == kLeft || join.kind == kRight) {
    is_inner = binding_.Varies(Variation::Kind::kInnerForLeftJoin, join.sides[1].place);
    is_inner |= binding_.Varies(Variation::Kind::kInnerForLeftJoin);
  }
  Node* node = nodes_.Add({is_inner ? Kind::kInnerJoin : Kind::kLeftJoin, {left.node, right.node}});
  if (join.kind == kFull) node->kind = Kind::kFullJoin;
  if (only_filters) node->kind = join.kind == kSemi ? Kind::kSemiJoin : Kind::kAntiJoin;
  if (block.pending.empty()) {
    node->conditions = ConjunctsOf(condition);
    return Relation{node, block.columns};
  }
  if (join.kind == kFull) return join.place.Unsupported("a subquery in the ON of a full join");
  // The tests with subqueries filter the second side, once for each row of the first.
  std::vector<Term> tests = ConjunctsOf(condition);
  TermSet plain = OutputSetOf(*left.node);
  plain.merge(OutputSetOf(*right.node));
  const auto rest =
      std::ranges::stable_partition(tests, [&](Term test) { return test->UsesOnly(plain); });
  node->conditions.assign(tests.begin(), rest.begin());
  tests.erase(tests.begin(), rest.begin());
  Node*& tested = is_inner ? node : node->inputs[1];
  Attach(block, tests, tested);
  tested = nodes_.Filter(tested, tests);
  return Relation{node, block.columns};
}

void Binder::WatchOuterJoins(Node& node, Term condition, const Place& place) {
  if (node.kind != Kind::kInnerJoin && node.kind != Kind::kLeftJoin) return;
  for (Node* input : node.inputs) WatchOuterJoins(*input, condition, place);
  if (node.kind != Kind::kLeftJoin) return;
  TermMap nulls;
  for (const Term column : OutputsOf(*node.inputs[1])) nulls[column] = terms_.Null(column->type);
  const Term if_unmatched = terms_.Replace(condition, nulls);
  if (if_unmatched == condition || !if_unmatched->is_constant() || if_unmatched->is_true()) return;
  node.unmatched_warning = place.Warn(
      kLeftJoinFiltered, absl::StrCat("At ", place.Describe(),
                                      ", WHERE drops every row that the outer join found no match "
                                      "for. To keep them, move this test to ON."));
}

absl::Status Binder::BindWhere(const Expression& where, Block& block, Node*& node) {
  std::vector<const Expression*> terms;
  AddTermsOf(where, terms);
  const auto ignorable =
      std::ranges::count_if(terms, [](const Expression* term) { return !JoinsTables(*term); });
  std::erase_if(terms, [&](const Expression* term) {
    return !JoinsTables(*term) && binding_.Varies(Variation::Kind::kFilterIgnored, term->place);
  });
  if (ignorable > 1 && binding_.Varies(Variation::Kind::kFilterIgnored, where.place)) {
    std::erase_if(terms, [](const Expression* term) { return !JoinsTables(*term); });
  }
  Node& from = *node;
  std::vector<Term> conditions;
  // Those with subqueries come last, so that they are run for fewer rows.
  for (const bool has_subquery : {false, true}) {
    for (const Expression* term : terms) {
      if (HasSubquery(*term) != has_subquery) continue;
      TC_ASSIGN_OR_RETURN(const bool is_joined, TrySemiJoin(*term, block, node));
      if (is_joined) continue;
      TC_ASSIGN_OR_RETURN(const Term condition, BindCondition(*term, block));
      for (const Term part : ConjunctsOf(condition)) {
        WatchOuterJoins(from, part, term->place);
        conditions.push_back(part);
      }
    }
    Attach(block, conditions, node);
    node = nodes_.Filter(node, std::exchange(conditions, {}));
  }
  return absl::OkStatus();
}

}  // namespace tablecheck
