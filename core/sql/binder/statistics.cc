// The part of AggregateBinder for spreads, regressions and percentiles.
#include "absl/strings/str_cat.h"
#include "core/engine/numbers.h"
#include "core/sql/binder/aggregates.h"
#include "core/sql/terms/conversions.h"
#include "core/values/rounding.h"

namespace tablecheck {

// The sums are exact, so nothing is lost when the one is taken from the other.
Bound AggregateBinder::Statistic(Totals& totals, const AggregateEntry& entry, Term numbers) {
  Term x = numbers;
  Term y = numbers;
  NumberKind kind = std::max(numbers->number_kind, binding_.dialect->quotients);
  if (entry.least == 2) {
    x = terms_.OnlyWhere(terms_.Not(terms_.IsNull(y)), As(binding_, arguments_[1], Type::kNumber));
    y = terms_.OnlyWhere(terms_.Not(terms_.IsNull(x)), y);
    kind = NumberKind::kFloat;
  }
  const Term count = totals.Count(x);
  const auto around_means = [&](Term one, Term other) {
    return Minus(terms_, Times(terms_, count, totals.Sum(Times(terms_, one, other))),
                 Times(terms_, totals.Sum(one), totals.Sum(other)));
  };
  TC_ASSIGN_OR_RETURN(
      const Term result,
      binding_.Expand(entry.formula, {count, around_means(x, x), around_means(x, y),
                                      around_means(y, y), totals.Sum(x), totals.Sum(y)}));
  if (!binding_.dialect->slopes_may_be_nan || !IsOneOf(entry.name(), "corr regr_slope")) {
    return binding_.OfKind(result, kind);
  }
  const Term is_nan =
      terms_.And({terms_.IsNull(result), terms_.Compare(count, kGreater, terms_.Whole(0))});
  return binding_.OfKind(
      Chosen(result, is_nan, "values that do not vary give null here, and NaN in the engine"),
      kind);
}

Term AggregateBinder::ValueAtPercentile(Totals& totals, Term values, const Percentile& percentile) {
  if (window_ != nullptr) {
    return window_->Call(WindowFunction::kNthLeast, window_->frame, values, *values, percentile);
  }
  return totals.Least(
      Sorted(totals).Call(WindowFunction::kNthLeast, {}, values, *values, percentile));
}

Bound AggregateBinder::Quantile(Totals& totals, std::string_view name, Term values) {
  using enum Percentile::Side;
  Rational share(1, 2);
  if (arguments_.size() > 1) {
    const Term given = As(binding_, arguments_[1], Type::kNumber);
    const Value number = given->is_constant() ? ValueAt(given->constant, 0) : Value();
    if (!number || *number < Fraction() || *number > Fraction{Decimal(1)}) {
      return written_[1]->place.Refuse(kInvalidValue, "expected a fixed number from 0 to 1");
    }
    share = number->ToRational();
  }
  const std::optional<OrderItem>& order = call_.clauses->within_group;
  const bool is_descending = order && order->is_descending;
  const auto takes = [&](std::string_view method) {
    return grouping_ != nullptr && values->type == Type::kNumber &&
           Varies(Variation::Kind::kOtherFunction,
                  absl::StrCat(method, "(", written_[0]->place.Excerpt(), ", ",
                               ToDecimalText(share), ")"));
  };
  const bool is_exclusive = share != Rational(1, 2) && takes("PERCENTILE.EXC");
  if (!is_exclusive &&
      (name == "percentile_disc" ? !takes("quantile_cont") : takes("quantile_disc"))) {
    return ValueAtPercentile(totals, values, {share, is_descending ? kLastToReach : kFirstToReach});
  }
  if (is_descending) share = 1 - share;
  const Value fixed = Fraction::Of(share);
  const Term place = Times(terms_, terms_.Constant(VectorOf({&fixed, 1})),
                           Plus(terms_, totals.Count(values), terms_.Whole(is_exclusive ? 1 : -1)));
  if (values->type == Type::kInterval) NoteOwnIntervals(binding_);
  TC_ASSIGN_OR_RETURN(
      const Term between,
      binding_.Expand("a + (b - a) * (c - floor(c))",
                      {ValueAtPercentile(totals, values, {share, kBelow, is_exclusive}),
                       ValueAtPercentile(totals, values, {share, kAbove, is_exclusive}), place}));
  const bool is_decimal = values->type == Type::kNumber &&
                          values->number_kind == NumberKind::kDecimal && values->places;
  if (is_decimal && binding_.Rule(&Dialect::quantiles_keep_places)) {
    TC_ASSIGN_OR_RETURN(
        const Term cut,
        BindFunction(binding_, "trunc", {between, terms_.Whole(values->places.value_or(0))}));
    if (mpz_popcount(share.get_den_mpz_t()) == 1) return cut;
    const Term is_on_edge =
        terms_.And({terms_.Compare(cut, kEqual, between),
                    terms_.Compare(totals.Count(values), kGreater, terms_.Whole(1))});
    return Chosen(cut, is_on_edge,
                  "the engine cuts a float short, which may lose one in the last place; CAST the "
                  "values to double");
  }
  return binding_.OfKind(between, NumberKind::kFloat);
}

}  // namespace tablecheck
