#include "core/sql/binder/aggregates.h"

#include "absl/strings/str_cat.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck {
namespace {

using Family = AggregateEntry::Family;

constexpr auto kAggregates = std::to_array<AggregateEntry>({
    {"count"},
    {"count_if countif"},
    {"sum"},
    {"total"},
    {"avg mean"},
    {"min", Family::kExtreme},
    {"max", Family::kExtreme},
    {"bool_and every", Family::kExtreme},
    {"bool_or", Family::kExtreme},
    {"var_samp variance", Family::kStatistic, 1, 1, "b / nullif(a * (a - 1), 0)", "var_pop"},
    {"var_pop", Family::kStatistic, 1, 1, "b / (a * a)", "var_samp"},
    {"stddev_samp stddev", Family::kStatistic, 1, 1, "sqrt(b / nullif(a * (a - 1), 0))",
     "stddev_pop"},
    {"stddev_pop", Family::kStatistic, 1, 1, "sqrt(b / (a * a))", "stddev_samp"},
    {"covar_samp", Family::kStatistic, 2, 2, "c / nullif(a * (a - 1), 0)", "covar_pop"},
    {"covar_pop", Family::kStatistic, 2, 2, "c / (a * a)", "covar_samp"},
    {"corr", Family::kStatistic, 2, 2, "c / sqrt(nullif(b * d, 0))"},
    {"regr_slope", Family::kStatistic, 2, 2, "c / nullif(b, 0)"},
    {"regr_intercept", Family::kStatistic, 2, 2, "(f - e * c / nullif(b, 0)) / a"},
    {"regr_r2", Family::kStatistic, 2, 2,
     "CASE WHEN b = 0 THEN NULL WHEN d = 0 THEN 1 ELSE c * c / (b * d) END"},
    {"median", Family::kPercentile},
    {"percentile_cont quantile_cont", Family::kPercentile, 2},
    {"percentile_disc quantile_disc quantile", Family::kPercentile, 2},
    {"mode", Family::kPick},
    {"any_value", Family::kPick},
    {"first", Family::kPick},
    {"last", Family::kPick},
    {"arg_max argmax max_by", Family::kPick, 2},
    {"arg_min argmin min_by", Family::kPick, 2},
    {"string_agg group_concat listagg", Family::kJoined, 1, 2},
});

}  // namespace

std::span<const AggregateEntry> AllAggregates() { return kAggregates; }

const AggregateEntry* FindAggregate(std::string_view name) {
  const auto* const found = std::ranges::find_if(
      kAggregates, [&](const AggregateEntry& each) { return IsOneOf(name, each.names); });
  return found != kAggregates.end() ? found : nullptr;
}

bool IsAggregate(const Dialect& dialect, const Expression& call) {
  if (call.text == "grouping") return true;
  return FindAggregate(call.text) != nullptr &&
         (call.arguments.size() < 2 || !IsFunction(dialect, call.text));
}

AggregateBinder::AggregateBinder(Binder& binder, const Expression& call, Block& block)
    : binder_(binder),
      binding_(binder.binding_),
      terms_(binder.terms_),
      call_(call),
      block_(block),
      entry_(FindAggregate(call.text)) {
  if (const std::optional<OrderItem>& order = call.clauses->within_group) {
    written_.push_back(&order->value);
  }
  for (const Expression& argument : call.arguments) written_.push_back(&argument);
}

absl::Status AggregateBinder::CheckArgumentCount(size_t least, size_t most) const {
  if (written_.size() >= least && written_.size() <= most) return absl::OkStatus();
  return call_.place.Refuse(
      kUnsupportedSql,
      absl::StrCat(call_.text, " takes ", least, least < most ? absl::StrCat(" to ", most) : "",
                   most == 1 ? " argument" : " arguments"));
}

Bound AggregateBinder::Bind() {
  const bool may_be_within = IsOneOf(call_.text, "percentile_cont percentile_disc mode");
  if (call_.clauses->within_group ? !may_be_within
                                  : call_.text.starts_with("percentile") && written_.size() == 1) {
    return call_.place.Refuse(kSyntaxError,
                              "percentile_cont, percentile_disc and mode, and only they, take "
                              "WITHIN GROUP (ORDER BY ...)");
  }
  // Its rows are not those that the guard is about.
  const Term guard = std::exchange(block_.guard, nullptr);
  TC_ASSIGN_OR_RETURN(const Term result, call_.clauses->window ? BindWindow() : BindInGroups());
  block_.guard = guard;
  return binding_.OfKind(result, result->number_kind);
}

Bound AggregateBinder::BindInGroups() {
  if (block_.grouping == nullptr) {
    return call_.place.Refuse(kSyntaxError,
                              "an aggregate cannot be in WHERE, ON, GROUP BY or another aggregate");
  }
  grouping_ = std::exchange(block_.grouping, nullptr);
  const Select* const select = std::exchange(block_.select, nullptr);
  const size_t own_names = block_.own_names;
  const size_t outer_names = block_.outer_names;
  Bound result = entry_ == nullptr ? BindGrouping() : Aggregate(*grouping_);
  block_.grouping = grouping_;
  block_.select = select;
  if (result.ok() && block_.own_names == own_names && block_.outer_names > outer_names) {
    return call_.place.Unsupported("an aggregate of an outer query's columns");
  }
  return result;
}

Bound AggregateBinder::BindGrouping() {
  TC_RETURN_IF_ERROR(CheckArgumentCount(1, 31));
  TC_ASSIGN_OR_RETURN(const std::vector<Term> keys, binder_.BindEach(call_.arguments, block_));
  Term bits = terms_.Whole(0);
  for (const Term key : keys) {
    const auto is_total = grouping_->totals.find(key);
    if (is_total == grouping_->totals.end()) {
      return call_.place.Refuse(kSyntaxError, "grouping takes keys of the GROUP BY");
    }
    bits = Plus(terms_, Times(terms_, bits, terms_.Whole(2)), terms_.OneOrZero(is_total->second));
  }
  return binding_.OfKind(bits, NumberKind::kInteger);
}

absl::StatusOr<std::vector<SortTerm>> AggregateBinder::BindOrder(std::span<const OrderItem> items) {
  std::vector<SortTerm> order;
  for (const OrderItem& item : items) {
    TC_ASSIGN_OR_RETURN(const Term values, binder_.Bind(item.value, block_));
    TC_ASSIGN_OR_RETURN(const Term key, AsSortKey(binding_, values));
    order.push_back({key, binder_.DirectionOf(item)});
  }
  terms_.place = call_.place;
  return order;
}

absl::Status AggregateBinder::BindArguments() {
  const CallClauses& clauses = *call_.clauses;
  TC_RETURN_IF_ERROR(CheckArgumentCount(entry_->least, entry_->most));
  const bool is_of_one_value = entry_->family != Family::kPick &&
                               (entry_->family != Family::kStatistic || entry_->least == 1);
  const bool has_own_order =
      entry_->family == Family::kPercentile || IsOneOf(entry_->name(), "mode arg_max arg_min");
  if ((clauses.is_distinct && !is_of_one_value) || (!clauses.order.empty() && has_own_order)) {
    return call_.place.Unsupported(
        absl::StrCat(call_.text, " with ", clauses.is_distinct ? "DISTINCT" : "ORDER BY"));
  }
  keeps_ = terms_.Boolean(true);
  if (clauses.filter) {
    TC_ASSIGN_OR_RETURN(const Term keeps, binder_.BindCondition(*clauses.filter, block_));
    if (!binding_.Varies(Variation::Kind::kFilterIgnored, clauses.filter->place)) keeps_ = keeps;
  }
  for (const Expression* argument : written_) {
    const bool is_star = argument->kind == Expression::Kind::kStar && call_.text == "count" &&
                         argument->table.empty() && !clauses.is_distinct;
    TC_ASSIGN_OR_RETURN(arguments_.emplace_back(),
                        is_star ? terms_.Boolean(true) : binder_.Bind(*argument, block_));
  }
  terms_.place = call_.place;
  Term& values = arguments_[0];
  values = As(binding_, values, values->type);
  if (!binding_.variation && call_.text != "count") values = WatchSums(values, values);
  if (!keeps_->is_true()) values = terms_.OnlyWhere(keeps_, values);
  return absl::OkStatus();
}

Bound AggregateBinder::Aggregate(Totals& totals) {
  TC_RETURN_IF_ERROR(BindArguments());
  TC_ASSIGN_OR_RETURN(const Term mistaken, ComputeMistaken(totals, arguments_[0]));
  return mistaken != nullptr ? mistaken
                             : Compute(totals, *entry_, arguments_[0], call_.clauses->is_distinct);
}

Bound AggregateBinder::Compute(Totals& totals, const AggregateEntry& entry, Term values,
                               bool is_distinct) {
  const std::string_view name = entry.name();
  switch (entry.family) {
    case Family::kTotal:
      return Total(totals, name, values, is_distinct);
    case Family::kExtreme:
      return Extreme(totals, name, values);
    case Family::kPick:
      return Pick(totals, name);
    case Family::kJoined:
      return Joined(totals, values, is_distinct);
    default:
      break;
  }
  if (name == "median" &&
      IsMoment(IsUntyped(values) ? binding_.types.TypeForArithmetic(*values).value_or(Type::kNumber)
                                 : values->type)) {
    TC_ASSIGN_OR_RETURN(values, AsSurveyed(binding_, values));
    const Term seconds = binding_.OfKind(terms_.Retyped(values, Type::kNumber), NumberKind::kFloat);
    TC_ASSIGN_OR_RETURN(const Term middle, Compute(totals, entry, seconds, is_distinct));
    constexpr int kMicrosecondPlaces = 6;
    TC_ASSIGN_OR_RETURN(const Term rounded,
                        binding_.Expand("round(a, b)", {middle, terms_.Whole(kMicrosecondPlaces)}));
    return terms_.Retyped(rounded, std::max(values->type, Type::kTimestamp));
  }
  if (name == "percentile_disc") {
    TC_ASSIGN_OR_RETURN(values, AsSurveyed(binding_, values));
  } else if (values->type != Type::kInterval || entry.family == Family::kStatistic) {
    values = As(binding_, values, Type::kNumber);
  }
  if (is_distinct) values = OncePer(totals, values, values);
  return entry.family == Family::kStatistic ? Statistic(totals, entry, values)
                                            : Quantile(totals, name, values);
}

Bound AggregateBinder::Total(Totals& totals, std::string_view name, Term values, bool is_distinct) {
  if (name == "count") return is_distinct ? totals.CountDistinct(values) : totals.Count(values);
  if (name == "count_if") {
    values = binding_.OfKind(terms_.OneOrZero(As(binding_, values, Type::kBoolean)),
                             NumberKind::kInteger);
  }
  if (values->type != Type::kInterval || name == "total") {
    values = As(binding_, values, Type::kNumber);
  }
  NumberKind kind = values->number_kind;
  if (is_distinct) {
    values = OncePer(totals, values, values);
  } else {
    WatchRepeats(values);
  }
  if (name == "avg") {
    TC_ASSIGN_OR_RETURN(const Term mean, VaryAverage(totals, values));
    if (values->type == Type::kInterval && binding_.dialect->has_own_intervals) {
      return CutToMicroseconds(totals, values, mean);
    }
    return binding_.OfKind(mean, std::max(kind, binding_.dialect->quotients));
  }
  if (name == "total") {
    return binding_.OfKind(terms_.Coalesce({totals.Sum(values), terms_.Whole(0)}),
                           NumberKind::kFloat);
  }
  if (IsInteger(kind)) {
    kind =
        kind == NumberKind::kInteger ? NumberKind::kBigInteger : binding_.dialect->big_integer_sums;
  }
  return binding_.OfKind(totals.Sum(values), kind);
}

Bound AggregateBinder::CutToMicroseconds(Totals& totals, Term intervals, Term mean) {
  const Term spans = AsGroupKey(binding_, intervals);
  const std::vector<Term> parts = {mean, AsGroupKey(binding_, mean), totals.Average(spans),
                                   totals.Least(spans)};
  TC_ASSIGN_OR_RETURN(const Term cut,
                      binding_.Expand("a + (trunc(c, -3) - b) / 1e9 * INTERVAL '1 second'", parts));
  TC_ASSIGN_OR_RETURN(const Term is_unsure, binding_.Expand("d < 0 AND c <> trunc(c, -3)", parts));
  return Chosen(cut, is_unsure,
                "the engine may cut a mean of negative intervals either way; take their epochs");
}

Bound AggregateBinder::Extreme(Totals& totals, std::string_view name, Term values) {
  if (name.starts_with("bool")) values = As(binding_, values, Type::kBoolean);
  TC_ASSIGN_OR_RETURN(values, AsSurveyed(binding_, values));
  const bool is_greatest = name == "max" || name == "bool_or";
  const Term extreme = is_greatest ? totals.Greatest(values) : totals.Least(values);
  if (grouping_ != nullptr) grouping_->extremes.emplace(values, is_greatest);
  WatchOrderOfText(values, extreme, is_greatest);
  return extreme;
}

Term AggregateBinder::OncePer(const Totals& totals, Term by, Term values) {
  std::vector<Term> partition = totals.partition();
  partition.push_back(AsGroupKey(binding_, by));
  const Term number = Windowing(binding_, binder_.nodes_, block_.pending, partition).RowNumber();
  return terms_.OnlyWhere(terms_.Compare(number, kEqual, terms_.Whole(1)), values);
}

}  // namespace tablecheck
