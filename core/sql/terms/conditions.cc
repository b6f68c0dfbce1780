#include "core/sql/terms/conditions.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/engine/functions/rows.h"
#include "core/sql/terms/conversions.h"
#include "core/sql/terms/dynamic_types.h"
#include "core/sql/terms/literal_tests.h"
#include "core/sql/terms/stored_text.h"
#include "core/values/calendar.h"

namespace tablecheck {
namespace {

// The midnight that a constant stands for, on a clock.
std::optional<int64_t> MidnightOf(Term constant) {
  std::optional<Moment> moment;
  if (constant->is_null()) return std::nullopt;
  if (constant->is_literal) moment = ScanMoment(constant->text());
  if (constant->type == Type::kDate || constant->type == Type::kTimestamp) {
    moment = Row{{&constant->constant, 1}}.moment(0);
  }
  if (!moment || moment->offset_seconds || SecondsIntoDay(moment->seconds) != 0) {
    return std::nullopt;
  }
  return moment->seconds;
}

// The moments whose days `values` are, if that is what they are.
Term MomentsUnder(Term values) {
  if (values->label == "cast") values = values->arguments[0];
  const bool is_day = (values->label == "on the clock" && values->type == Type::kDate) ||
                      values->label == "date_trunc day";
  return is_day ? values->arguments[0] : nullptr;
}

// Makes the mistake, if it is the one to make, of ending a range at its last day's midnight.
void VaryLastDay(Binding& binding, Term& values, Comparison& comparison, Term& bound) {
  const std::optional<int64_t> midnight = MidnightOf(bound);
  if (!midnight || comparison.if_greater) return;
  const Term moments = MomentsUnder(values);
  const bool has_times = values->type > Type::kDate || IsUntyped(values);
  if (moments == nullptr && (comparison.if_equal || !has_times)) return;
  if (!binding.Varies(Variation::Kind::kLastDayMissed)) return;
  if (moments != nullptr) values = moments;
  bound = binding.terms.Number(Decimal(*midnight - (comparison.if_equal ? 0 : kSecondsPerDay)),
                               Type::kDate);
  comparison.if_equal = true;
}

void MeetInDialect(Binding& binding, Term& one, Term& other) {
  other = BesideStoredText(binding, one, other);
  if (one->text_kind != other->text_kind) one = BesideStoredText(binding, other, one);
  if (binding.dialect->has_dynamic_types) MeetDynamically(binding, one, other);
  const auto is_number = [&](Term side) { return KnownTypeOf(binding, side) == Type::kNumber; };
  if (binding.dialect->booleans_are_numbers &&
      ((one->type == Type::kBoolean && is_number(other)) ||
       (other->type == Type::kBoolean && is_number(one)))) {
    one = As(binding, one, Type::kNumber);
    other = As(binding, other, Type::kNumber);
  }
}

// Untyped cells keep their column's type beside typed text, and codes beside whole numbers.
absl::Status MeetTyped(Binding& binding, Term& cells, Term& typed, bool is_bound) {
  if (typed->is_null() || cells->origins.empty()) return absl::OkStatus();
  if (typed->type == Type::kText && is_bound) {
    TC_ASSIGN_OR_RETURN(cells, AsSurveyed(binding, cells));
    return absl::OkStatus();
  }
  const bool is_whole = typed->type == Type::kNumber && typed->places == 0;
  if (is_bound || (typed->type != Type::kText && !is_whole)) return absl::OkStatus();
  const Type type = binding.types.TypeOf(*cells);
  const Survey survey = ColumnTypes::SurveyOf(*cells);
  if (is_whole ? !survey.Has(CellClass::kCode)
               : (type != Type::kNumber && !IsMoment(type)) || survey.has_short_years()) {
    return absl::OkStatus();
  }
  const bool are_one = TakesTwinsAsOne(binding, *cells);
  for (Term* side : {&cells, &typed}) {
    *side = are_one ? AsPlainText(binding, *side) : AsCells(binding, *side);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckDatesCanMeet(const Traits& one, const Traits& other) {
  const Spelling left = one.SpellingOr();
  const Spelling right = other.SpellingOr();
  if (!left.has_dates || !right.has_dates || (IsSettled(left.dates) && IsSettled(right.dates))) {
    return absl::OkStatus();
  }
  return Within(absl::StrCat("columns ", Quote(one.name), " and ", Quote(other.name)),
                SharedOrder(left, right).status());
}

absl::StatusOr<std::pair<Term, Term>> MakeComparable(Binding& binding, Term left, Term right,
                                                     bool is_bound) {
  if (is_bound) TC_RETURN_IF_ERROR(CheckHasOrder(CommonTraits({{left, right}})));
  MeetInDialect(binding, left, right);
  if (IsUntyped(left) && IsUntyped(right)) {
    if (is_bound) {
      TC_ASSIGN_OR_RETURN(const Type one, binding.types.OrderedTypeOf(*left));
      TC_ASSIGN_OR_RETURN(const Type other, binding.types.OrderedTypeOf(*right));
      Type type = std::max(one, other);
      // A cell's offset counts only against another offset, or a named zone.
      if (IsMoment(type) && (one != Type::kInstant || other != Type::kInstant)) {
        type = binding.reading.zone.is_named() ? Type::kInstant : Type::kTimestamp;
      }
      return std::pair(As(binding, left, type), As(binding, right, type));
    }
    TC_RETURN_IF_ERROR(CheckDatesCanMeet(*left, *right));
    const Traits both = CommonTraits({{left, right}});
    left = AsEquated(binding, left, both);
    right = AsEquated(binding, right, both);
  } else if (IsUntyped(left) || IsUntyped(right)) {
    TC_RETURN_IF_ERROR(IsUntyped(left) ? MeetTyped(binding, left, right, is_bound)
                                       : MeetTyped(binding, right, left, is_bound));
  }
  if (HasCells(left->type) && HasCells(right->type)) {
    return std::pair(AsCells(binding, left), AsCells(binding, right));
  }
  Type type = std::max(left->type, right->type);
  const Type lesser = std::min(left->type, right->type);
  if (!HasCells(lesser) && lesser != type && !IsMoment(lesser)) {
    return binding.terms.place.Refuse(
        kWrongType,
        absl::StrCat(PluralOf(left->type), " cannot be compared with ", PluralOf(right->type)));
  }
  if (type == Type::kDate && lesser != type) type = Type::kTimestamp;
  return std::pair(AsGroupKey(binding, As(binding, left, type)),
                   AsGroupKey(binding, As(binding, right, type)));
}

absl::StatusOr<Term> BindBound(Binding& binding, Term left, Comparison comparison, Term right) {
  MeetInDialect(binding, left, right);
  if (left->is_constant() && !right->is_constant()) {
    std::swap(left, right);
    comparison = comparison.Mirrored();
  }
  if (right->is_constant() && !left->is_constant()) {
    VaryLastDay(binding, left, comparison, right);
    return TestAgainstConstants(binding, left, comparison, {&right, 1});
  }
  TC_ASSIGN_OR_RETURN(const auto sides, MakeComparable(binding, left, right, /*is_bound=*/true));
  return binding.terms.Compare(sides.first, comparison, sides.second);
}

absl::StatusOr<Term> BindAmong(Binding& binding, Term values, std::span<const Term> list) {
  // Each item that changes a side's type is compared on its own.
  std::vector<Term> tests;
  std::vector<Term> alike;
  for (const Term item : list) {
    std::pair sides(values, item);
    MeetInDialect(binding, sides.first, sides.second);
    if (sides == std::pair(values, item)) {
      alike.push_back(item);
      continue;
    }
    TC_ASSIGN_OR_RETURN(tests.emplace_back(), BindAmong(binding, sides.first, {&sides.second, 1}));
  }
  list = alike;
  if (tests.empty() && list.size() == 1 && !(values->is_constant() && list[0]->is_constant())) {
    Term other = list[0];
    if (values->is_constant()) std::swap(values, other);
    if (Comparison comparison = kEqual; other->is_constant()) {
      VaryLastDay(binding, values, comparison, other);
      return TestAgainstConstants(binding, values, comparison, {&other, 1});
    }
  }
  std::vector<Term> constants;
  for (const Term item : list) {
    if (item->is_constant() && !values->is_constant() &&
        std::max(item->exactness, values->exactness) != Exactness::kBounded) {
      constants.push_back(item);
      continue;
    }
    TC_ASSIGN_OR_RETURN(const auto sides,
                        MakeComparable(binding, values, item, /*is_bound=*/false));
    tests.push_back(binding.terms.Compare(sides.first, kEqual, sides.second));
  }
  if (!constants.empty()) {
    TC_ASSIGN_OR_RETURN(tests.emplace_back(),
                        TestAgainstConstants(binding, values, kEqual, constants));
  }
  return binding.terms.Or(tests);
}

absl::StatusOr<Term> BindComparison(Binding& binding, Term left, Comparison comparison,
                                    Term right) {
  if (comparison.is_bound()) return BindBound(binding, left, comparison, right);
  TC_ASSIGN_OR_RETURN(const Term is_equal, BindAmong(binding, left, {&right, 1}));
  return comparison.if_equal ? is_equal : binding.terms.Not(is_equal);
}

absl::StatusOr<Term> BindSame(Binding& binding, Term left, Term right) {
  Terms& terms = binding.terms;
  if (left->is_null() || right->is_null()) return terms.IsNull(left->is_null() ? right : left);
  if (left->is_constant() || right->is_constant()) {
    TC_ASSIGN_OR_RETURN(const Term is_equal, BindAmong(binding, left, {&right, 1}));
    return terms.IsTrue(is_equal);
  }
  TC_ASSIGN_OR_RETURN(const auto sides, MakeComparable(binding, left, right, /*is_bound=*/false));
  return terms.Same(sides.first, sides.second);
}

}  // namespace tablecheck
