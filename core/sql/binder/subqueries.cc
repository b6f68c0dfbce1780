// The part of Binder that turns subqueries in expressions into joins.
#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "core/engine/functions/rows.h"
#include "core/engine/functions/times.h"
#include "core/sql/binder/binder.h"
#include "core/sql/binder/grouping.h"
#include "core/sql/terms/conditions.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck {
namespace {

using Kind = Node::Kind;

std::vector<Term> TermsOf(const Relation& relation) {
  std::vector<Term> terms;
  terms.reserve(relation.columns.size());
  for (const NamedColumn& column : relation.columns) terms.push_back(column.term);
  return terms;
}

std::span<const Expression> PartsOf(const Expression& row) {
  return row.kind == Expression::Kind::kRow ? row.arguments : std::span(&row, 1);
}

}  // namespace

void Binder::Attach(Block& block, std::span<const Term> values, Node*& node) {
  TermSet needed;
  for (const Term value : values) needed.insert(value->columns.begin(), value->columns.end());
  std::vector<Node*> attached;
  for (Node*& pending : block.pending | std::views::reverse) {
    if (std::ranges::none_of(OutputsOf(*pending),
                             [&](Term column) { return needed.contains(column); })) {
      continue;
    }
    needed.merge(FreeColumnsOf(*pending));
    attached.push_back(std::exchange(pending, nullptr));
  }
  std::erase(block.pending, nullptr);
  for (Node* next : attached | std::views::reverse) next->inputs[0] = std::exchange(node, next);
}

absl::StatusOr<Relation> Binder::BindRows(const Query& query, Block& block, size_t width) {
  TC_ASSIGN_OR_RETURN(Relation rows, BindInner(query, &block));
  if (rows.columns.size() == width) return rows;
  return query.place.Refuse(kSyntaxError, absl::StrCat("this subquery has ", rows.columns.size(),
                                                       " columns, and needs ", width));
}

Bound Binder::BindScalar(const Expression& subquery, Block& block) {
  TC_ASSIGN_OR_RETURN(Relation rows, BindQuery(*subquery.query, &block));
  if (rows.columns.size() != 1) return BindRows(*subquery.query, block, 1).status();
  const auto has_one_row = [&] {
    return rows.node->kind == Kind::kAggregate && rows.node->keys.empty();
  };
  if (binding_.dialect->subqueries_give_first_row && !has_one_row() && rows.cut.count != 0) {
    rows.cut.count = 1;
  }
  rows = AsInner(std::move(rows));
  terms_.place = subquery.place;
  Node* total = rows.node;
  Term value = rows.columns[0].term;
  if (!has_one_row()) {
    Grouping all(binding_, total = nodes_.Add({Kind::kAggregate, {rows.node}}));
    value = RefusedWhere(binding_, terms_.Compare(all.CountRows(), kGreater, terms_.Whole(1)),
                         all.Least(value),
                         Refusal(kUndefinedResult, "",
                                 "this subquery stands for one value, and has more than one row"));
  }
  block.pending.push_back(nodes_.Add({Kind::kInnerJoin, {nullptr, total}}));
  return value;
}

Term Binder::Mark(Block& block, Node* rows, Term condition) {
  const Term mark = terms_.Column({Type::kBoolean});
  block.pending.push_back(
      nodes_.Add({Kind::kMarkJoin, {nullptr, rows}, ConjunctsOf(condition), {{mark}}}));
  return mark;
}

Bound Binder::BindExists(const Expression& test, Block& block) {
  TC_ASSIGN_OR_RETURN(const Relation rows, BindInner(*test.query, &block));
  return Mark(block, rows.node, terms_.Boolean(true));
}

// It is true if some row makes it so; or else null if some row makes it null; or else false.
Bound Binder::BindAny(const Expression& test, Block& block, bool is_negated) {
  TC_ASSIGN_OR_RETURN(const std::vector<Term> values, BindEach(PartsOf(test.arguments[0]), block));
  if (values.size() > 1 && test.comparison != kEqual) {
    return test.place.Unsupported("comparing rows by anything but = or IN");
  }
  Block::Shared shared{test.query.get(), &block};
  std::array<Relation, 2> copies;
  for (Relation& copy : copies) {
    TC_ASSIGN_OR_RETURN(copy, Read(shared));
    if (copy.columns.size() != values.size()) {
      return BindRows(*test.query, block, values.size()).status();
    }
  }
  terms_.place = test.place;
  const auto verdict = [&](Term is_true, Term is_null) {
    return terms_.Choice({is_true, terms_.Boolean(true), is_null, terms_.Null(Type::kBoolean),
                          terms_.Boolean(false)});
  };
  if (values.size() > 1) {
    TC_ASSIGN_OR_RETURN(const Term matches, AreEqual(values, TermsOf(copies[0])));
    // A pair is in doubt only if each column is equal, or null on one side or the other. Taking
    // those three apart for the first two columns gives each join a key, or few rows.
    constexpr size_t kWays = 3;
    std::vector<Term> doubts;
    for (size_t ways = values.size() == 2 ? 1 : 0; ways < kWays * kWays; ++ways) {
      TC_ASSIGN_OR_RETURN(const Relation rows, doubts.empty() ? copies[1] : Read(shared));
      terms_.place = test.place;
      const std::vector<Term> items = TermsOf(rows);
      TC_ASSIGN_OR_RETURN(const Term may_match, AreEqual(values, items));
      std::vector<Term> conditions = {terms_.IsNull(may_match)};
      for (const size_t i : {0, 1}) {
        const size_t way = i == 0 ? ways % kWays : ways / kWays;
        TC_ASSIGN_OR_RETURN(conditions.emplace_back(),
                            way == 0 ? AreEqual({&values[i], 1}, {&items[i], 1})
                                     : terms_.IsNull(way == 1 ? values[i] : items[i]));
      }
      doubts.push_back(Mark(block, rows.node, terms_.And(conditions)));
    }
    return verdict(Mark(block, copies[0].node, matches), terms_.Or(doubts));
  }
  const Term value = values[0];
  const Term item = copies[1].columns[0].term;
  Grouping all(binding_, nodes_.Add({Kind::kAggregate, {copies[1].node}}));
  block.pending.push_back(nodes_.Add({Kind::kInnerJoin, {nullptr, all.node()}}));
  Term has_null = terms_.Compare(all.Count(item), kLess, all.CountRows());
  if (is_negated && test.comparison == kEqual) {
    const std::string note =
        absl::StrCat("At ", test.place.Describe(),
                     ", the list has a null, so NOT IN is true of no row. Use NOT EXISTS.");
    has_null = terms_.And({Noting(has_null, test.place.Warn(kNotInWithNull, note)), has_null});
  }
  const Term is_null = terms_.Or(
      {has_null, terms_.And({terms_.IsNull(value),
                             terms_.Compare(all.CountRows(), kGreater, terms_.Whole(0))})});
  if (test.comparison.is_bound() && !value->is_constant()) {
    TC_ASSIGN_OR_RETURN(const auto sides, MakeComparable(binding_, value, item, /*is_bound=*/true));
    const Term easiest =
        test.comparison.if_greater ? all.Least(sides.second) : all.Greatest(sides.second);
    return verdict(terms_.Compare(sides.first, test.comparison, easiest), is_null);
  }
  TC_ASSIGN_OR_RETURN(const Term matches,
                      BindComparison(binding_, value, test.comparison, copies[0].columns[0].term));
  return verdict(Mark(block, copies[0].node, matches), is_null);
}

absl::StatusOr<bool> Binder::TrySemiJoin(const Expression& condition, Block& block, Node*& node) {
  const bool is_negated = condition.kind == Expression::Kind::kNot;
  const Expression& test = is_negated ? condition.arguments[0] : condition;
  const bool is_in =
      !is_negated && test.kind == Expression::Kind::kAny && test.comparison == kEqual;
  if (!is_in && test.kind != Expression::Kind::kExists) return false;
  if (is_negated && binding_.Varies(Variation::Kind::kNotInWithNull, condition.place)) {
    TC_RETURN_IF_ERROR(AddNotIn(test, block, node));
  }
  std::vector<Term> values;
  if (is_in) {
    TC_ASSIGN_OR_RETURN(values, BindEach(PartsOf(test.arguments[0]), block));
    Attach(block, values, node);
  }
  TC_ASSIGN_OR_RETURN(const Relation rows, is_in ? BindRows(*test.query, block, values.size())
                                                 : BindInner(*test.query, &block));
  terms_.place = test.place;
  TC_ASSIGN_OR_RETURN(const Term matches, AreEqual(values, is_in ? TermsOf(rows) : values));
  Kind kind = is_negated ? Kind::kAntiJoin : Kind::kSemiJoin;
  if (!is_negated && binding_.Varies(Variation::Kind::kJoinFanOut, condition.place)) {
    kind = Kind::kInnerJoin;
  }
  node = nodes_.Add({kind, {node, rows.node}, ConjunctsOf(matches)});
  return true;
}

// The mistake of using NOT IN: it also drops the rows for which the subquery's key test is null.
absl::Status Binder::AddNotIn(const Expression& exists, Block& block, Node*& node) {
  for (const bool is_outer_null : {false, true}) {
    TC_ASSIGN_OR_RETURN(const Relation rows, BindInner(*exists.query, &block));
    const TermSet outer = FreeColumnsOf(*rows.node);
    for (Term& condition : rows.node->conditions) {
      const auto keys = AsJoinKeys(condition, outer);
      if (!keys) continue;
      condition = terms_.IsNull(is_outer_null ? keys->first : keys->second);
      break;
    }
    node = nodes_.Add({Kind::kAntiJoin, {node, rows.node}});
  }
  return absl::OkStatus();
}

Bound Binder::BindSeries(const Expression& call, Block& block) {
  if (block.select == nullptr || call.arguments.size() < 2 || call.arguments.size() > 3) {
    return call.place.Unsupported("generate_series in this place or form");
  }
  TC_ASSIGN_OR_RETURN(std::vector<Term> ends, BindEach(call.arguments, block));
  terms_.place = call.place;
  Term step = ends.size() > 2 ? ends[2] : terms_.Whole(1);
  ends.resize(2);
  if (step->is_literal) step = As(binding_, step, Type::kInterval);
  const bool is_of_moments = step->type == Type::kInterval;
  const Type type =
      is_of_moments ? std::max({Type::kTimestamp, ends[0]->type, ends[1]->type}) : Type::kNumber;
  for (Term& end : ends) end = As(binding_, end, type);
  if (!step->is_constant() || step->is_null() ||
      (type == Type::kInstant && binding_.reading.zone.is_named())) {
    return call.place.Unsupported("a series with a step that is not fixed, or in a named zone,");
  }
  Term distance =
      Minus(terms_, terms_.Retyped(ends[1], Type::kNumber), terms_.Retyped(ends[0], Type::kNumber));
  Term least_step = As(binding_, step, is_of_moments ? Type::kInterval : Type::kNumber);
  if (is_of_moments) {
    const Interval interval = Row{{&step->constant, 1}}.interval(0);
    if (std::min<Int128>({interval.months, interval.days, interval.time}) < 0 ||
        (interval.months > 0 && interval.span() != Interval{interval.months}.span())) {
      return call.place.Unsupported(
          "a series that goes back in time, or by months and days at once,");
    }
    least_step = terms_.Number(
        Decimal::OfUnits(interval.span() - Interval{0, 2 * interval.months}.span(), 9));
    // PostgreSQL adds each step to the last, so the 31st would drift to the 28th.
    TC_ASSIGN_OR_RETURN(const Term day,
                        BindFunction(binding_, "extract", {terms_.Text("day"), ends[0]}));
    const Term drifts = terms_.And(
        {terms_.Boolean(interval.months > 0), terms_.Compare(day, kGreater, terms_.Whole(28))});
    const absl::Status refusal =
        Refusal(kUnsupportedSql, "", "a series of months must start by the 28th");
    distance = terms_.Choice({drifts, Refusing(binding_, day, Type::kNumber, refusal), distance});
  }
  TC_ASSIGN_OR_RETURN(const Term last,
                      BindFunction(binding_, "floor", {Over(terms_, distance, least_step)}));
  const Term index = terms_.Column(*terms_.Whole(0));
  TC_ASSIGN_OR_RETURN(const Term advance, BindFunction(binding_, "*", {step, index}));
  TC_ASSIGN_OR_RETURN(const Term value, BindFunction(binding_, "+", {ends[0], advance}));
  block.pending.push_back(
      nodes_.Add({Kind::kSeries,
                  {nullptr},
                  {is_of_moments ? terms_.Compare(value, kAtMost, ends[1]) : terms_.Boolean(true)},
                  {{index, AsWhole(binding_, Plus(terms_, last, terms_.Whole(1)))}}}));
  return binding_.OfKind(value, WidestKind({{ends[0], ends[1], step}}));
}

}  // namespace tablecheck
