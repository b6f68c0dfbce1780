// The part of AggregateBinder that makes mistakes, and watches for traps.
#include <algorithm>
#include <utility>
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/engine/functions/casts.h"
#include "core/engine/functions/logic.h"
#include "core/engine/numbers.h"
#include "core/sql/binder/aggregates.h"
#include "core/sql/terms/conversions.h"
#include "core/sql/terms/source.h"
#include "core/sql/terms/text_doubts.h"

namespace tablecheck {

Bound AggregateBinder::ComputeMistaken(Totals& totals, Term values) {
  using enum Variation::Kind;
  const std::string_view name = entry_->name();
  const bool is_distinct = call_.clauses->is_distinct;
  const std::string argument = written_[0]->place.Excerpt();
  const auto compute = [&](std::string_view function, Term of, bool distinctly = false) {
    return Compute(totals, *FindAggregate(function), of, distinctly);
  };
  if (IsOneOf(name, "count sum") && !is_distinct && grouping_ != nullptr &&
      binding_.Varies(kRowsCountedTwice) && values->type != Type::kInterval) {
    TC_ASSIGN_OR_RETURN(const Term once, compute(name, values));
    return Times(terms_, once, terms_.Whole(2));
  }
  if (const std::string_view other = entry_->mistaken_for; !other.empty()) {
    const std::string second = written_.size() > 1 ? ", " + written_[1]->place.Excerpt() : "";
    if (Varies(kOtherFunction, absl::StrCat(other, "(", argument, second, ")"))) {
      return compute(other, values, is_distinct);
    }
  }
  if (!IsOneOf(name, "count sum avg min max median") ||
      written_[0]->kind == Expression::Kind::kStar) {
    return nullptr;
  }
  if (is_distinct && Varies(kDistinctConfused)) return compute(name, values);
  if (name == "count" && !call_.clauses->filter && Varies(kNullsCounted)) {
    if (!is_distinct) return totals.CountRows();
    const Term has_nulls = terms_.Compare(totals.Count(values), kLess, totals.CountRows());
    return Plus(terms_, totals.CountDistinct(values), terms_.OneOrZero(has_nulls));
  }
  const bool may_be_numbers =
      values->type == Type::kNumber ||
      (IsUntyped(values) &&
       (!IsOneOf(name, "count min max") || ColumnTypes::SurveyOf(*values).Has(CellClass::kNumber)));
  if (may_be_numbers && name != "count" && !is_distinct && Varies(kNullsAsZero)) {
    return TakeNullsAsZero(totals, As(binding_, values, Type::kNumber));
  }
  if (grouping_ == nullptr) return nullptr;
  for (int places = 0; may_be_numbers && IsOneOf(name, "sum avg") &&
                       places < std::min(values->places.value_or(5), 5);
       ++places) {
    if (!Varies(kRoundedBeforeAdding, absl::StrCat(places))) continue;
    return compute(name, Rounded(binding_, As(binding_, values, Type::kNumber), places),
                   is_distinct);
  }
  for (const std::string_view other : {"sum", "avg", "min", "max", "count"}) {
    if (other == name || !may_be_numbers ||
        !Varies(kOtherFunction, absl::StrCat(other, "(", argument, ")"))) {
      continue;
    }
    return compute(other, other == "count" ? values : As(binding_, values, Type::kNumber));
  }
  if (name == "count" && !is_distinct &&
      Varies(kOtherFunction, absl::StrCat("count(DISTINCT ", argument, ")"))) {
    return compute(name, values, /*distinctly=*/true);
  }
  return nullptr;
}

// It takes no more than the totals that other mistakes need too.
Bound AggregateBinder::TakeNullsAsZero(Totals& totals, Term numbers) {
  const std::string_view name = entry_->name();
  const Term zero = terms_.Whole(0);
  const bool takes_all = !call_.clauses->filter;
  if (name == "median" && takes_all) numbers = terms_.Coalesce({numbers, zero});
  TC_ASSIGN_OR_RETURN(Term result, Compute(totals, *entry_, numbers, false));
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

Bound AggregateBinder::VaryAverage(Totals& totals, Term numbers) {
  for (const NamedColumn& column :
       grouping_ != nullptr ? std::span(block_.columns) : std::span<NamedColumn>()) {
    const bool is_unread = column.term == nullptr && column.scan->table->gives_only_named_columns();
    if (is_unread || column.is_merged || column.name == numbers->name ||
        numbers->type != Type::kNumber ||
        !Varies(Variation::Kind::kAverageOfAverages, column.name)) {
      continue;
    }
    TC_ASSIGN_OR_RETURN(const Term by, column.Resolve(binding_));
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
  const Term matters =
      terms_.Compare(count, kGreater, terms_.Whole(entry_->name() == "avg" ? 1 : 0));
  grouping_->checks.push_back(binder_.Noting(
      terms_.And({matters, terms_.Compare(count, kLess, grouping_->Count(rows))}),
      call_.place.Warn(
          kJoinFanOut,
          absl::StrCat("At ", call_.place.Describe(),
                       ", a join made some rows of the table count more than once."))));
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
  const Note note =
      call_.place.Warn(kNullInSum, absl::StrCat("At ", call_.place.Describe(),
                                                ", a null on one side of + or - dropped the other "
                                                "side too; coalesce makes it count as 0."));
  const Term watched =
      terms_.Call(note.text, *values, {values, part->arguments[0], part->arguments[1]},
                  [note, &notes = binding_.notes](Arguments numbers) {
                    const bool has_nulls = !numbers[1].valid.empty() || !numbers[2].valid.empty();
                    if (has_nulls && AnyTrue(Disagree(IsNull(numbers[1]), IsNull(numbers[2])))) {
                      notes.Add(note);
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
      call_.place.Warn(kComparedAsText, OrderedAsText(texts->name))));
}

}  // namespace tablecheck
