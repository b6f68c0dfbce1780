// Arithmetic on numbers, moments and intervals, and the functions that choose among their
// arguments.
#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "core/engine/functions/arithmetic.h"
#include "core/engine/functions/rows.h"
#include "core/engine/functions/times.h"
#include "core/sql/functions/functions.h"
#include "core/sql/terms/conditions.h"
#include "core/sql/terms/conversions.h"
#include "core/sql/terms/stored_text.h"
#include "core/values/rounding.h"

namespace tablecheck {
namespace {

using enum Type;

Traits WithMostPlaces(Term one, Term other) {
  return {kNumber, "",
          one->places && other->places ? std::max(one->places, other->places) : std::nullopt};
}

std::array<Term, 3> PartsOf(Terms& terms, Term intervals) {
  return {terms.Call("months", {kNumber}, {intervals}, MonthsOf),
          terms.Call("days", {kNumber}, {intervals}, DaysOf),
          terms.Call("seconds", {kNumber}, {intervals}, SecondsOf)};
}

Term IntervalOf(Terms& terms, const std::array<Term, 3>& parts) {
  return terms.Call("interval", {kInterval}, {parts.begin(), parts.end()}, MakeInterval);
}

Term Negated(Terms& terms, Term values) {
  const auto negate = [&](Term numbers) { return Minus(terms, terms.Whole(0), numbers); };
  return values->type == kInterval ? MapInterval(terms, values, negate) : negate(values);
}

// Takes dividends, divisors and their quotients, and gives those.
absl::StatusOr<Vector> CheckKindIsMoot(Arguments numbers) {
  const auto is_whole = [](const Fraction& number) {
    return number.is_exact() && number.ToRational().get_den() == 1;
  };
  for (Row row{numbers}; row.index < numbers[2].size(); ++row.index) {
    if (numbers[2].is_null(row.index) || !is_whole(row.number(0)) || !is_whole(row.number(1)) ||
        is_whole(row.number(2))) {
      continue;
    }
    return AtRow(
        row.index,
        Refusal(kAmbiguousInput, "",
                absl::StrCat("the engine may hold ", row.number(0).ToString(), " and ",
                             row.number(1).ToString(),
                             " as integers or not, which changes their quotient; CAST them")));
  }
  return numbers[2];
}

// What cells are when they are added to `other`, or taken from it.
Bound AsAddend(FunctionCall& call, Term cells, Term other) {
  Binding& binding = call.binding;
  if (cells->type == kBoolean && binding.dialect->booleans_are_numbers) {
    return As(binding, cells, kNumber);
  }
  if (!HasCells(cells->type)) return cells;
  if (cells->is_constant()) {
    const bool is_interval = !cells->is_null() && Interval::Scan(cells->text());
    const Type type =
        IsTemporal(other->type) && (call.name == "+" || is_interval) ? kInterval : other->type;
    return As(binding, cells, HasCells(type) ? kNumber : type);
  }
  Type type = kUntyped;
  if (IsUntyped(cells)) {
    TC_ASSIGN_OR_RETURN(type, binding.types.TypeForArithmetic(*cells));
  }
  if (type == kNumber && other->type == kInterval) type = kTimestamp;
  // A column of NULLs is whatever suits the other side.
  if (type == kUntyped && other->type > kNumber) {
    type = other->type == kInterval ? kTimestamp : other->type;
  }
  return As(binding, cells, HasCells(type) ? kNumber : type);
}

// Nothing tells whether a column with no cells has numbers or dates, so the sum's use decides.
Term SumOfNoCells(FunctionCall& call, Term cells, Term other) {
  const Term nulls =
      Refusing(call.binding, cells, kUntyped,
               Refusal(kAmbiguousInput, "", "it has no cells to tell its type by; CAST it"));
  Traits traits = *nulls;
  traits.is_sum = true;
  return call.terms.Call(absl::StrCat("no cells ", call.name), traits, {nulls, other},
                         [](Arguments sides) { return sides[0]; });
}

Term Shifted(Binding& binding, Term moments, Term intervals, Term own_clock = nullptr) {
  Scalar shifted{
      {moments->type == kDate ? kTimestamp : moments->type},
      Scalar::Kind::kCall,
      "shift",
      {moments, intervals},
      [&zone = binding.reading.zone](Arguments arguments) { return Shift(arguments, zone); }};
  shifted.own_clock = own_clock != nullptr ? Shifted(binding, own_clock, intervals) : nullptr;
  return binding.terms.Make(std::move(shifted));
}

Bound Difference(FunctionCall& call, Term later, Term earlier) {
  if (later->type == kDate && earlier->type == kDate) {
    return call.terms.Call("days between", {kNumber, "", 0}, {later, earlier}, DaysBetween);
  }
  if ((later->type == kTime) != (earlier->type == kTime)) return call.WrongTypes();
  Type type = std::max(later->type, earlier->type);
  if (type == kTimestamp && IsInZone(call.binding, later) && IsInZone(call.binding, earlier)) {
    type = kInstant;
  }
  return call.terms.Call("elapsed", {kInterval},
                         {As(call.binding, later, type), As(call.binding, earlier, type)}, Elapsed);
}

// The `new - old` that `values` are a multiple of, if they are.
Term ChangeFrom(Term old, Term values) {
  while (IsOneOf(values->label, "* float marked")) {
    values =
        values->arguments[values->arguments[0]->is_constant() ? values->arguments.size() - 1 : 0];
  }
  const bool is_change = values->label == "-" && !old->columns.empty() &&
                         values->arguments[1]->columns == old->columns &&
                         !values->arguments[0]->is_constant();
  return is_change ? values : nullptr;
}

}  // namespace

Term Plus(Terms& terms, Term one, Term other) {
  return terms.Call("+", WithMostPlaces(one, other), {one, other}, Add);
}

Term Minus(Terms& terms, Term one, Term other) {
  return terms.Call("-", WithMostPlaces(one, other), {one, other}, Subtract);
}

Term Times(Terms& terms, Term one, Term other) {
  Traits traits{kNumber};
  if (one->places && other->places && *one->places + *other->places <= kMaxExponent) {
    traits.places = *one->places + *other->places;
  }
  return terms.Call("*", traits, {one, other}, Multiply);
}

Term Over(Terms& terms, Term dividend, Term divisor) {
  // Decimals are far quicker than fractions.
  if (divisor->is_constant() && !divisor->is_null() && !HasBounds(divisor->constant) &&
      NumberAt(divisor->constant, 0) != Fraction()) {
    const Value inverse = Fraction{Decimal(1)} / NumberAt(divisor->constant, 0);
    if (AsDecimal(*inverse)) return Times(terms, dividend, terms.Constant(VectorOf({&inverse, 1})));
  }
  Scalar quotient{{kNumber}, Scalar::Kind::kCall, "/", {dividend, divisor}, Divide};
  quotient.may_fail = true;
  if (!divisor->is_constant()) quotient.exactness = Exactness::kFraction;
  return terms.Make(std::move(quotient));
}

Term QuotientOfKind(Binding& binding, Term dividend, Term divisor, NumberKind kind) {
  Terms& terms = binding.terms;
  if (binding.dialect->divides_by_zero_to_null) {
    divisor = terms.OnlyWhere(terms.Not(terms.Compare(divisor, kEqual, terms.Whole(0))), divisor);
  }
  const Term quotient = Over(terms, dividend, divisor);
  if (kind != NumberKind::kEither) return IsInteger(kind) ? Truncated(terms, quotient) : quotient;
  Scalar checked{{kNumber},
                 Scalar::Kind::kCall,
                 "/ of either kind",
                 {dividend, divisor, quotient},
                 CheckKindIsMoot};
  checked.may_fail = true;
  return terms.Make(std::move(checked));
}

Term MapInterval(Terms& terms, Term intervals, absl::FunctionRef<Term(Term)> change) {
  std::array<Term, 3> parts = PartsOf(terms, intervals);
  for (Term& part : parts) part = change(part);
  return IntervalOf(terms, parts);
}

Bound BindSum(FunctionCall& call) {
  auto& [binding, terms, name, arguments] = call;
  const bool subtracts = name == "-";
  if (arguments.size() == 1) {
    Term& values = arguments[0];
    if (values->type == kText && !subtracts && binding.dialect->has_dynamic_types) return values;
    if (values->type != kInterval) values = As(binding, values, kNumber);
    return subtracts ? Negated(terms, values) : values;
  }
  const std::vector<Term> written = arguments;
  for (const size_t i : {0, 1}) {
    if (!IsUntyped(written[i]) || written[i]->origins.empty()) continue;
    TC_ASSIGN_OR_RETURN(const Type type, binding.types.TypeForArithmetic(*written[i]));
    if (type == kUntyped) return SumOfNoCells(call, written[i], written[1 - i]);
  }
  // A literal's type follows from the other side's.
  for (const size_t i : written[0]->is_constant() ? std::array{1, 0} : std::array{0, 1}) {
    TC_ASSIGN_OR_RETURN(arguments[i], AsAddend(call, arguments[i], arguments[1 - i]));
  }
  const size_t first = !subtracts && arguments[1]->type > arguments[0]->type ? 1 : 0;
  const Term left = arguments[first];
  const Term right = arguments[1 - first];
  if (left->type == kNumber && right->type == kNumber) {
    const Term ratio = Unmarked(left);
    const bool is_growth = subtracts && ratio->label == "/" && right == terms.Whole(1);
    if (is_growth && binding.Varies(Variation::Kind::kDividedByNewValue, terms.place)) {
      return Minus(terms, right, Over(terms, ratio->arguments[1], ratio->arguments[0]));
    }
    return (subtracts ? Minus : Plus)(terms, left, right);
  }
  if (subtracts && IsTemporal(left->type) && IsTemporal(right->type)) {
    return Difference(call, left, right);
  }
  if (left->type == kDate && right->type == kNumber) {
    const Term days = Times(terms, AsWhole(binding, right), terms.Whole(kSecondsPerDay));
    return terms.Call("from seconds", {kDate},
                      {(subtracts ? Minus : Plus)(terms, terms.Retyped(left, kNumber), days)},
                      [](Arguments seconds) { return FromSeconds(seconds, kDate); });
  }
  if (left->type == kDate && right->type == kTime) {
    return terms.Retyped(Plus(terms, terms.Retyped(left, kNumber), terms.Retyped(right, kNumber)),
                         kTimestamp);
  }
  if (right->type != kInterval || left->type < kInterval) return call.WrongTypes();
  const Term change = subtracts ? Negated(terms, right) : right;
  if (left->type == kInterval) {
    std::array<Term, 3> parts = PartsOf(terms, left);
    for (size_t i = 0; const Term part : PartsOf(terms, change)) {
      parts[i] = Plus(terms, parts[i], part);
      ++i;
    }
    return IntervalOf(terms, parts);
  }
  if (left->type == kTimestamp && IsInZone(binding, left)) {
    return As(binding, Shifted(binding, As(binding, left, kInstant), change), kTimestamp);
  }
  const bool has_own_clock =
      IsUntyped(written[first]) && left->type == kInstant && !binding.reading.zone.is_named();
  return Shifted(binding, left, change,
                 has_own_clock ? As(binding, written[first], kTimestamp) : left->own_clock);
}

Bound BindProduct(FunctionCall& call) {
  auto& [binding, terms, name, arguments] = call;
  if (arguments[1]->type == kInterval) std::swap(arguments[0], arguments[1]);
  const Term factor = arguments[1] = As(binding, arguments[1], kNumber);
  if (arguments[0]->type == kInterval) {
    return MapInterval(terms, arguments[0], [&](Term part) { return Times(terms, part, factor); });
  }
  return Times(terms, arguments[0] = As(binding, arguments[0], kNumber), factor);
}

Bound BindQuotient(FunctionCall& call) {
  auto& [binding, terms, name, arguments] = call;
  const Term divisor = As(binding, arguments[1], kNumber);
  if (arguments[0]->type == kInterval) {
    NoteOwnIntervals(binding);
    return MapInterval(terms, arguments[0], [&](Term part) { return Over(terms, part, divisor); });
  }
  const Term dividend = As(binding, arguments[0], kNumber);
  if (const Term change = ChangeFrom(divisor, dividend);
      change != nullptr && binding.Varies(Variation::Kind::kDividedByNewValue, terms.place)) {
    return Over(terms, dividend, change->arguments[0]);
  }
  // An engine cuts every division of integers, and a person may cut any one.
  const bool may_be_of_integers = std::ranges::none_of(
      arguments, [](Term term) { return term->places > 0 || Unmarked(term)->label == "float"; });
  const bool are_all_cut = may_be_of_integers && binding.Varies(Variation::Kind::kIntegerDivision);
  const bool is_cut = binding.Varies(Variation::Kind::kIntegerDivision, terms.place);
  if (may_be_of_integers) binding.Rule(&Dialect::divides_integers_whole);
  NumberKind kind = WidestKind({{dividend, divisor}});
  if (!binding.dialect->divides_integers_whole || kind > NumberKind::kEither) {
    kind = std::max(kind, binding.dialect->quotients);
  }
  if (are_all_cut || is_cut) kind = NumberKind::kBigInteger;
  return binding.OfKind(QuotientOfKind(binding, dividend, divisor, kind), kind);
}

Bound BindWholeQuotient(FunctionCall& call) {
  return Truncated(call.terms, Over(call.terms, call.arguments[0], call.arguments[1]));
}

Bound BindAbs(FunctionCall& call) {
  const Term numbers = call.arguments[0];
  return Times(call.terms, numbers, call.terms.Call("sign", {kNumber, "", 0}, {numbers}, Sign));
}

Bound BindCoalesce(FunctionCall& call) {
  TC_RETURN_IF_ERROR(Unify(call.binding, call.arguments));
  return call.terms.Coalesce(call.arguments);
}

Bound BindNullIf(FunctionCall& call) {
  auto& [binding, terms, name, arguments] = call;
  TC_ASSIGN_OR_RETURN(const Term is_equal, BindAmong(binding, arguments[0], {&arguments[1], 1}));
  const Term values = As(binding, arguments[0], arguments[0]->type);
  const NumberKind kind =
      binding.dialect->nullif_widens ? WidestKind(arguments) : values->number_kind;
  return binding.OfKind(terms.Choice({is_equal, terms.Null(values->type), values}), kind);
}

Bound BindExtreme(FunctionCall& call) {
  auto& [binding, terms, name, arguments] = call;
  TC_RETURN_IF_ERROR(CheckHasOrder(CommonTraits(arguments)));
  TC_RETURN_IF_ERROR(Unify(binding, arguments));
  if (IsUntyped(arguments[0])) {
    TC_ASSIGN_OR_RETURN(const Type type, binding.types.OrderedTypeOf(CommonTraits(arguments)));
    for (Term& argument : arguments) argument = As(binding, argument, type);
    TC_RETURN_IF_ERROR(Unify(binding, arguments));
  }
  // In rounds, so that a long list is not a deep tree.
  for (size_t step = 1; step < arguments.size(); step *= 2) {
    for (size_t i = 0; i + step < arguments.size(); i += 2 * step) {
      const Term one = arguments[i];
      const Term other = arguments[i + step];
      const Term wins = terms.Compare(AsGroupKey(binding, other),
                                      name == "least" ? kLess : kGreater, AsGroupKey(binding, one));
      arguments[i] = terms.Choice({terms.Or({terms.IsNull(one), wins}), other, one});
    }
  }
  return arguments[0];
}

}  // namespace tablecheck
