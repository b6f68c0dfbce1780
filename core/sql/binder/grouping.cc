#include "core/sql/binder/grouping.h"

#include <algorithm>
#include <ranges>

#include "core/engine/functions/enclosures.h"
#include "core/sql/functions/functions.h"
#include "core/sql/plan/roll_up.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck {

namespace {

bool IsExactQuotient(Term numbers) {
  return numbers->label == "/" && numbers->exactness == Exactness::kFraction;
}

}  // namespace

Term Totals::Count(Term values) {
  const bool is_every_row = values->is_constant() && !values->is_null();
  return ZeroIfNull(Add(is_every_row ? Function::kCountStar : Function::kCount,
                        is_every_row ? nullptr : values, CountTraits()));
}

Term Totals::CountDistinct(Term values) {
  return ZeroIfNull(
      Add(Function::kCountDistinct, AsDistinguished(binding_, values), CountTraits()));
}

Term Totals::RoundedBelow(Term numbers) {
  if (numbers->exactness == Exactness::kDecimal) return numbers;
  numbers = Unmarked(numbers);
  const int places = binding_.method.places();
  if (!IsExactQuotient(numbers)) {
    return terms_.Call("below", {Type::kNumber, "", places}, {numbers},
                       [=](Arguments each) { return DecimalsBelow(each, places); });
  }
  Scalar below{{Type::kNumber, "", places},
               Scalar::Kind::kCall,
               "divided down",
               numbers->arguments,
               [=](Arguments sides) { return DivideDown(sides, places); }};
  below.may_fail = true;
  below.place = numbers->place;
  return terms_.Make(std::move(below));
}

Term Totals::AddUp(Term numbers, bool takes_mean) {
  const auto sum = [&](Term each) {
    return Add(Function::kSum, each,
               {.type = Type::kNumber,
                .places = each->places,
                .currency = each->currency,
                .exactness = each->exactness});
  };
  const bool may_be_long = numbers->exactness != Exactness::kDecimal;
  binding_.has_long_sums |= may_be_long;
  if (!may_be_long || !binding_.method.bounds_sums) {
    return takes_mean ? Over(terms_, sum(numbers), Add(Function::kCount, numbers, CountTraits()))
                      : sum(numbers);
  }
  binding_.has_bounds = true;
  numbers = Unmarked(numbers);
  const int places = binding_.method.places();
  const Term below = RoundedBelow(numbers);
  std::vector<Term> arguments = {sum(below)};
  if (IsExactQuotient(numbers)) {
    const Term is_cut =
        terms_.Call("is cut", CountTraits(), {numbers->arguments[0], numbers->arguments[1], below},
                    [=](Arguments each) { return CountCutQuotients(each, places); });
    arguments.push_back(
        Plus(terms_, arguments[0], Times(terms_, sum(is_cut), terms_.Number(Decimal(1, places)))));
  } else {
    arguments.push_back(sum(terms_.Call(
        "above", *below, {numbers}, [=](Arguments each) { return DecimalsAbove(each, places); })));
  }
  if (takes_mean) {
    arguments.push_back(AsWhole(binding_, Add(Function::kCount, below, CountTraits())));
  }
  return terms_.Call(
      "enclosed",
      {.type = Type::kNumber, .currency = numbers->currency, .exactness = Exactness::kBounded},
      arguments,
      [digits = binding_.method.digits](Arguments ends) { return Enclose(ends, digits); });
}

Term Totals::Sum(Term values) {
  const auto sum = [&](Term numbers) { return AddUp(numbers, /*takes_mean=*/false); };
  return values->type == Type::kInterval ? MapInterval(terms_, values, sum) : sum(values);
}

Term Totals::Average(Term values) {
  const auto average = [&](Term numbers) { return AddUp(numbers, /*takes_mean=*/true); };
  return values->type == Type::kInterval ? MapInterval(terms_, values, average) : average(values);
}

Term Totals::Differ(Term values, Term among) {
  values = Only(among, values);
  const Term least = Least(values);
  const Term has_nulls =
      terms_.Compare(Count(values), kLess, Count(Only(among, terms_.Boolean(true))));
  return terms_.Or(
      {terms_.Not(terms_.Same(AsGroupKey(binding_, least), AsGroupKey(binding_, Greatest(values)))),
       terms_.And({terms_.Not(terms_.IsNull(least)), has_nulls})});
}

Term Totals::Extreme(Function function, Term values) {
  if (values->type == Type::kBoolean) {
    return terms_.Compare(Extreme(function, terms_.OneOrZero(values)), kEqual, terms_.Whole(1));
  }
  if (!HasCells(values->type)) return Add(function, values, *values);
  values = AsCells(binding_, values);
  return Add(function == Function::kMin ? Function::kMinText : Function::kMaxText, values, *values);
}

Scalar* Grouping::NewColumn(const Traits& traits) {
  Scalar* const column = terms_.Column(traits);
  column->item = item_.number;
  column->row_id = item_.row_id;
  return column;
}

Term Grouping::Add(Function function, Term values, const Traits& traits) {
  for (const Definition& known : node_->definitions) {
    if (known.function == function && known.value == values) return known.column;
  }
  return node_->definitions.emplace_back(NewColumn(traits), values, 0, function).column;
}

Term Grouping::AddKey(Term values, Term is_total, bool is_named) {
  const Term key = AsDistinguished(binding_, values);
  auto known = std::ranges::find(node_->keys, key, &Definition::value);
  if (known == node_->keys.end()) {
    Scalar* const column = NewColumn(*key);
    column->is_total = is_total;
    column->is_key = is_named;
    known = node_->keys.insert(known, {column, key});
  }
  if (key == values) return known->column;
  // One day and 24 hours are one group, which goes by the least of its spellings.
  Scalar least{
      *values, Scalar::Kind::kCall, "key", {Least(values)}, [](Arguments same) { return same[0]; }};
  least.type = least.arguments[0]->type;
  least.is_total = is_total;
  least.is_key = is_named;
  return terms_.Make(std::move(least));
}

const Definition* Grouping::SumUnder(Term values) const {
  if (values->columns.size() != 1) return nullptr;
  const auto found = std::ranges::find(node_->definitions, values->columns[0], &Definition::column);
  return found != node_->definitions.end() && found->function == Function::kSum ? &*found : nullptr;
}

Term Grouping::AverageOfAverages(Term numbers, Term by) {
  if (!nest_) {
    numbers = RoundedBelow(numbers);
    nest_ = {by, Sum(numbers), Add(Function::kCount, numbers, CountTraits()),
             terms_.Column({Type::kNumber})};
  }
  return Average(nest_->mean);
}

// The other aggregates are put together again from their parts.
void Grouping::NestIfAsked(Nodes& nodes) {
  if (!nest_) return;
  Node* const inner = nodes.Add({Node::Kind::kAggregate, node_->inputs});
  for (Definition& key : node_->keys) {
    key.value = inner->keys.emplace_back(terms_.Column(*key.value), key.value).column;
  }
  if (std::ranges::count(inner->keys, nest_->by, &Definition::value) == 0) {
    inner->keys.push_back({terms_.Column(*nest_->by), nest_->by});
  }
  TermMap parts;
  for (Definition& each : node_->definitions) {
    if (each.value != nest_->mean) parts[each.column] = TakeFromParts(each, *inner, terms_);
  }
  node_->inputs[0] =
      nodes.Compute(inner, {{nest_->mean, Over(terms_, parts[nest_->sum], parts[nest_->count])}});
}

Term Grouping::OnlyValue(Term column, Term among, const absl::Status& refusal) {
  return RefusedWhere(binding_, Differ(column, among), Least(Only(among, column)), refusal);
}

std::vector<Term> Grouping::partition() const {
  std::vector<Term> values;
  values.reserve(node_->keys.size());
  for (const Definition& key : node_->keys) values.push_back(key.value);
  return values;
}

Term Windowing::Call(WindowFunction function, const WindowFrame& over, Term values,
                     const Traits& traits, const std::optional<Percentile>& percentile) {
  const std::array<Term, 2> own_edges = over.has_edges ? edges : std::array<Term, 2>();
  Node* window = nullptr;
  // Calls share a sort, unless one needs a column that comes after it.
  for (Node* node : pending_ | std::views::reverse) {
    const TermSet made = OutputSetOf(*node);
    if (values->Uses(made)) break;
    if (node->kind == Node::Kind::kWindow && node->order == order_ && node->chooses == chooses &&
        std::ranges::equal(node->keys, partition_, {}, &Definition::value)) {
      window = node;
    }
  }
  if (window == nullptr) {
    window = pending_.emplace_back(nodes_.Add({.kind = Node::Kind::kWindow,
                                               .inputs = {nullptr},
                                               .order = order_,
                                               .place = terms_.place,
                                               .chooses = chooses}));
    for (const Term key : partition_) window->keys.push_back({nullptr, key});
  }
  for (const Definition& known : window->definitions) {
    if (known.window_function == function && known.frame == over && known.value == values &&
        known.edges == own_edges && known.percentile == percentile) {
      return known.column;
    }
  }
  if (DependsOnTies(function, over)) window->place = terms_.place;
  window->definitions.push_back({.column = terms_.Column(traits),
                                 .value = values,
                                 .window_function = function,
                                 .frame = over,
                                 .edges = own_edges,
                                 .percentile = percentile});
  return window->definitions.back().column;
}

Term Windowing::Add(Function function, Term values, const Traits& traits) {
  WindowFunction kind = WindowFunction::kCount;
  if (function == Function::kSum) kind = WindowFunction::kSum;
  if (function == Function::kMin || function == Function::kMinText) kind = WindowFunction::kMin;
  if (function == Function::kMax || function == Function::kMaxText) kind = WindowFunction::kMax;
  return Call(kind, frame, values != nullptr ? values : terms_.Boolean(true), traits);
}

}  // namespace tablecheck
