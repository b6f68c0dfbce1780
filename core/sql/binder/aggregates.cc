#include "core/sql/binder/aggregates.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/engine/functions/casts.h"
#include "core/engine/functions/logic.h"
#include "core/engine/numbers.h"
#include "core/sql/terms/conversions.h"
#include "core/sql/terms/text_doubts.h"

namespace tablecheck {
namespace {

bool IsOneOf(std::string_view name, std::string_view names) {
  return Token{Token::Kind::kWord, std::string(name)}.IsOneOf(names);
}

}  // namespace

bool IsAggregate(std::string_view name) {
  return IsOneOf(name,
                 "count sum avg min max median percentile_cont percentile_disc bool_and bool_or "
                 "every variance var_samp var_pop grouping");
}

absl::Status AggregateBinder::CheckArgumentCount(size_t least, size_t most) const {
  if (call_.arguments.size() >= least && call_.arguments.size() <= most) return absl::OkStatus();
  return call_.place.Refuse(
      kUnsupportedSql,
      absl::StrCat(call_.text, " takes ", least, least < most ? absl::StrCat(" to ", most) : "",
                   most == 1 ? " argument" : " arguments"));
}

Bound AggregateBinder::Bind() {
  if (call_.clauses->window) return BindWindow();
  if (block_.grouping == nullptr) {
    return call_.place.Refuse(kSyntaxError,
                              "an aggregate cannot be in WHERE, ON, GROUP BY or another aggregate");
  }
  Grouping* const grouping = std::exchange(block_.grouping, nullptr);
  const Select* const select = std::exchange(block_.select, nullptr);
  const size_t own_names = block_.own_names;
  const size_t outer_names = block_.outer_names;
  grouping_ = grouping;
  Bound result = call_.text == "grouping" ? BindGrouping() : Aggregate(*grouping);
  block_.grouping = grouping;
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
    bits = Plus(terms_, Times(terms_, bits, terms_.Whole(2)),
                terms_.Choice({is_total->second, terms_.Whole(1), terms_.Whole(0)}));
  }
  return bits;
}

// Null in the rows that FILTER drops.
Bound AggregateBinder::BindValues() {
  const CallClauses& clauses = *call_.clauses;
  TC_RETURN_IF_ERROR(CheckArgumentCount(1, 1));
  if (clauses.within_group.has_value() != call_.text.starts_with("percentile")) {
    return call_.place.Refuse(
        kSyntaxError,
        "percentile_cont and percentile_disc, and only they, need WITHIN GROUP (ORDER BY ...)");
  }
  const Expression& argument =
      clauses.within_group ? clauses.within_group->value : call_.arguments[0];
  const bool is_star = argument.kind == Expression::Kind::kStar && call_.text == "count" &&
                       argument.table.empty() && !clauses.is_distinct;
  TC_ASSIGN_OR_RETURN(Term values, is_star ? terms_.Boolean(true) : binder_.Bind(argument, block_));
  values = As(binding_, values, values->type);
  if (!binding_.variation && call_.text != "count") values = WatchSums(values, values);
  if (!clauses.filter) return values;
  TC_ASSIGN_OR_RETURN(const Term keeps, binder_.BindCondition(*clauses.filter, block_));
  if (binding_.Varies(Variation::Kind::kFilterIgnored, clauses.filter->place)) return values;
  return terms_.OnlyWhere(keeps, values);
}

Bound AggregateBinder::Aggregate(Totals& totals) {
  using enum Variation::Kind;
  TC_ASSIGN_OR_RETURN(Term values, BindValues());
  terms_.place = call_.place;
  std::string_view name = call_.text;
  bool is_distinct = call_.clauses->is_distinct;
  const Expression& argument = call_.arguments[0];
  if (IsOneOf(name, "count sum") && !is_distinct && grouping_ != nullptr &&
      binding_.Varies(kRowsCountedTwice) && values->type != Type::kInterval) {
    TC_ASSIGN_OR_RETURN(const Term once, Compute(totals, name, values, false));
    return Times(terms_, once, terms_.Whole(2));
  }
  if (!IsOneOf(name, "count sum avg min max median") || argument.kind == Expression::Kind::kStar) {
    return Compute(totals, name, values, is_distinct);
  }
  if (is_distinct && Varies(kDistinctConfused)) is_distinct = false;
  if (name == "count" && !call_.clauses->filter && Varies(kNullsCounted)) {
    if (!is_distinct) return totals.CountRows();
    const Term has_nulls = terms_.Compare(totals.Count(values), kLess, totals.CountRows());
    return Plus(terms_, totals.CountDistinct(values),
                terms_.Choice({has_nulls, terms_.Whole(1), terms_.Whole(0)}));
  }
  const bool may_be_numbers =
      values->type == Type::kNumber ||
      (IsUntyped(values) &&
       (!IsOneOf(name, "count min max") || ColumnTypes::SurveyOf(*values).Has(CellClass::kNumber)));
  if (may_be_numbers && name != "count" && !is_distinct && Varies(kNullsAsZero)) {
    return TakeNullsAsZero(totals, As(binding_, values, Type::kNumber));
  }
  if (grouping_ == nullptr) return Compute(totals, name, values, is_distinct);
  for (int places = 0; may_be_numbers && IsOneOf(name, "sum avg") &&
                       places < std::min(values->places.value_or(5), 5);
       ++places) {
    if (!Varies(kRoundedBeforeAdding, absl::StrCat(places))) continue;
    TC_ASSIGN_OR_RETURN(values, BindFunction(binding_, "round", {values, terms_.Whole(places)}));
  }
  for (const std::string_view other : {"sum", "avg", "min", "max", "count"}) {
    if (other == name || !may_be_numbers) continue;
    if (Varies(kOtherFunction, absl::StrCat(other, "(", argument.place.Excerpt(), ")"))) {
      return Compute(totals, other, other == "count" ? values : As(binding_, values, Type::kNumber),
                     false);
    }
  }
  if (name == "count" && !is_distinct &&
      Varies(kOtherFunction, absl::StrCat("count(DISTINCT ", argument.place.Excerpt(), ")"))) {
    is_distinct = true;
  }
  return Compute(totals, name, values, is_distinct);
}

// It takes no more than the totals that other mistakes need too.
Bound AggregateBinder::TakeNullsAsZero(Totals& totals, Term numbers) {
  const std::string_view name = call_.text;
  const Term zero = terms_.Whole(0);
  const bool takes_all = !call_.clauses->filter;
  if (name == "median" && takes_all) numbers = terms_.Coalesce({numbers, zero});
  TC_ASSIGN_OR_RETURN(Term result, Compute(totals, name, numbers, false));
  if (name == "avg" && takes_all) {
    const Term sum = totals.Sum(numbers);
    result =
        terms_.OnlyWhere(terms_.Not(terms_.IsNull(sum)), Over(terms_, sum, totals.CountRows()));
  } else if (IsOneOf(name, "min max") && takes_all) {
    const Term has_nulls = terms_.Compare(totals.Count(numbers), kLess, totals.CountRows());
    const Term loses = terms_.Compare(result, name == "min" ? kGreater : kLess, zero);
    result = terms_.Choice({terms_.And({has_nulls, loses}), zero, result});
  }
  return terms_.Coalesce({result, zero});
}

Bound AggregateBinder::Compute(Totals& totals, std::string_view name, Term values,
                               bool is_distinct) {
  if (name == "count") return is_distinct ? totals.CountDistinct(values) : totals.Count(values);
  if (IsOneOf(name, "bool_and bool_or every")) values = As(binding_, values, Type::kBoolean);
  if (IsOneOf(name, "min max bool_and bool_or every percentile_disc")) {
    TC_ASSIGN_OR_RETURN(values, AsSurveyed(binding_, values));
    if (name == "percentile_disc") return Percentile(totals, values);
    const bool is_greatest = name == "max" || name == "bool_or";
    const Term extreme = is_greatest ? totals.Greatest(values) : totals.Least(values);
    WatchOrderOfText(values, extreme, is_greatest);
    return extreme;
  }
  if (values->type != Type::kInterval || name.starts_with("var")) {
    values = As(binding_, values, Type::kNumber);
  }
  if (is_distinct) values = OncePer(totals, values, values);
  if (name == "median" || name == "percentile_cont") return Percentile(totals, values);
  if (name.starts_with("var")) return Variance(totals, values);
  if (!is_distinct) WatchRepeats(values);
  return name == "sum" ? totals.Sum(values) : VaryAverage(totals, values);
}

Term AggregateBinder::OncePer(const Totals& totals, Term by, Term values) {
  std::vector<Term> partition = totals.partition();
  partition.push_back(AsGroupKey(binding_, by));
  const Term number = Windowing(binding_, binder_.nodes_, block_.pending, partition).RowNumber();
  return terms_.OnlyWhere(terms_.Compare(number, kEqual, terms_.Whole(1)), values);
}

Bound AggregateBinder::VaryAverage(Totals& totals, Term numbers) {
  for (const NamedColumn& column :
       grouping_ != nullptr ? std::span(block_.columns) : std::span<NamedColumn>()) {
    if (column.is_merged || column.name == numbers->name || numbers->type != Type::kNumber ||
        !Varies(Variation::Kind::kAverageOfAverages, column.name)) {
      continue;
    }
    TC_ASSIGN_OR_RETURN(const Term by, column.Resolve(terms_));
    return grouping_->AverageOfAverages(numbers, AsGroupKey(binding_, by));
  }
  return totals.Average(numbers);
}

void AggregateBinder::WatchRepeats(Term numbers) {
  if (grouping_ == nullptr || numbers->item == 0) return;
  for (int item = numbers->item; item != 0; item = binding_.copied_items[item]) {
    binding_.summed_items.insert(item);
  }
  if (numbers->row_id == nullptr) return;
  const Term rows = terms_.OnlyWhere(terms_.Not(terms_.IsNull(numbers)), numbers->row_id);
  const Term count = grouping_->CountDistinct(rows);
  // Repeats of one row leave its mean as it is.
  const Term matters = terms_.Compare(count, kGreater, terms_.Whole(call_.text == "avg" ? 1 : 0));
  grouping_->checks.push_back(
      binder_.Noting(terms_.And({matters, terms_.Compare(count, kLess, grouping_->Count(rows))}),
                     absl::StrCat("At ", call_.place.Describe(),
                                  ", a join made some rows of the table count more than once."),
                     kJoinFanOut));
}

Term AggregateBinder::WatchSums(Term values, Term part) {
  constexpr int kMaxWatchedHeight = 16;
  if (part->type != Type::kNumber || part->kind != Scalar::Kind::kCall || !part->keeps_nulls ||
      values->height > kMaxWatchedHeight) {
    return values;
  }
  if ((part->label != "+" && part->label != "-") ||
      std::ranges::any_of(part->arguments, &Scalar::is_constant) ||
      std::ranges::any_of(part->columns, &Scalar::is_neighbour)) {
    for (const Term argument : part->arguments) values = WatchSums(values, argument);
    return values;
  }
  const std::string note = absl::StrCat(
      "At ", call_.place.Describe(),
      ", a null on one side of + or - dropped the other side too; coalesce makes it count as 0.");
  const Term watched =
      terms_.Call(note, *values, {values, part->arguments[0], part->arguments[1]},
                  [note, &notes = binding_.notes](Arguments numbers) {
                    const bool has_nulls = !numbers[1].valid.empty() || !numbers[2].valid.empty();
                    if (has_nulls && AnyTrue(Disagree(IsNull(numbers[1]), IsNull(numbers[2])))) {
                      notes.Add(note, kNullInSum);
                    }
                    return numbers[0];
                  });
  return WatchSums(WatchSums(watched, part->arguments[0]), part->arguments[1]);
}

void AggregateBinder::WatchOrderOfText(Term texts, Term extreme, bool is_greatest) {
  if (grouping_ == nullptr || texts->type != Type::kText || texts->kind != Scalar::Kind::kColumn ||
      (binding_.variation && binding_.variation->is_mistake())) {
    return;
  }
  const auto as_numbers = [&](Term each) {
    Scalar numbers{
        {Type::kNumber}, Scalar::Kind::kCall, "numbers or nulls", {each}, [](Arguments cells) {
          return ToNumbersOrNulls(cells[0]);
        }};
    return terms_.Make(std::move(numbers));
  };
  const Term numbers = as_numbers(texts);
  const Term by_value = is_greatest ? grouping_->Greatest(numbers) : grouping_->Least(numbers);
  grouping_->checks.push_back(binder_.Noting(
      terms_.And({terms_.Compare(grouping_->Count(numbers), kEqual, grouping_->Count(texts)),
                  terms_.Not(terms_.Compare(as_numbers(extreme), kEqual, by_value))}),
      OrderedAsText(texts->name), kComparedAsText));
}

Term AggregateBinder::Variance(Totals& totals, Term numbers) {
  const Term count = totals.Count(numbers);
  const Term sum = totals.Sum(numbers);
  const Term spread =
      Minus(terms_, Times(terms_, count, totals.Sum(Times(terms_, numbers, numbers))),
            Times(terms_, sum, sum));
  const Term freedom = call_.text == "var_pop" ? count : Minus(terms_, count, terms_.Whole(1));
  return terms_.OnlyWhere(terms_.Compare(freedom, kGreater, terms_.Whole(0)),
                          Over(terms_, spread, Times(terms_, count, freedom)));
}

// The values are ranked, and the one or two at the right place are picked out.
Bound AggregateBinder::Percentile(Totals& totals, Term values) {
  const std::optional<OrderItem>& order = call_.clauses->within_group;
  Term share = terms_.Number(Decimal(5, 1));
  if (order) {
    TC_ASSIGN_OR_RETURN(share, binder_.Bind(call_.arguments[0], block_));
    share = As(binding_, share, Type::kNumber);
    const Value number = share->is_constant() ? ValueAt(share->constant, 0) : Value();
    if (!number || *number < Fraction() || *number > Fraction{Decimal(1)}) {
      return call_.arguments[0].place.Refuse(kInvalidValue, "expected a fixed number from 0 to 1");
    }
  }
  Windowing ranked(binding_, binder_.nodes_, block_.pending, totals.partition(),
                   {{AsGroupKey(binding_, values), {order && order->direction.is_descending}}});
  const Term one = terms_.Whole(1);
  const Term rank = ranked.CountOver({.counts_rows = true, .end = 0}, values);
  const Term count = ranked.CountOver({}, values);
  if (call_.text == "percentile_disc") {
    TC_ASSIGN_OR_RETURN(const Term wanted,
                        BindFunction(binding_, "ceil", {Times(terms_, share, count)}));
    return totals.Least(terms_.OnlyWhere(
        terms_.Compare(rank, kEqual,
                       terms_.Choice({terms_.Compare(wanted, kLess, one), one, wanted})),
        values));
  }
  const Term wanted = Plus(terms_, Times(terms_, share, Minus(terms_, count, one)), one);
  TC_ASSIGN_OR_RETURN(const Term distance,
                      BindFunction(binding_, "abs", {Minus(terms_, rank, wanted)}));
  const Term is_near = terms_.Compare(distance, kLess, one);
  const auto weighted = [&](Term numbers) {
    return totals.Sum(
        terms_.OnlyWhere(is_near, Times(terms_, numbers, Minus(terms_, one, distance))));
  };
  return values->type == Type::kInterval ? MapInterval(terms_, values, weighted) : weighted(values);
}

}  // namespace tablecheck
