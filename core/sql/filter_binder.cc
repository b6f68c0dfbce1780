#include "core/sql/filter_binder.h"

#include <algorithm>
#include <array>
#include <map>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/engine/functions/logic.h"
#include "core/sql/literals.h"
#include "core/sql/text_doubts.h"

namespace tablecheck {
namespace {

using Kind = Expression::Kind;
using Arguments = std::span<const Vector>;

// A condition as it was written, and as it may have been meant. Where a row's fate under the whole
// filter differs between the two, there is a warning.
enum Sense : uint8_t { kWritten, kIgnoringCase, kWholeDays, kSenseCount };
using Truth = std::array<Step, kSenseCount>;

Truth InEverySense(Step step) { return {step, step, step}; }

Vector NotOf(Arguments terms) { return Not(terms[0]); }
Vector DisagreementOf(Arguments terms) { return Disagree(terms[0], terms[1]); }

constexpr std::string_view kNotDates = "are not ISO dates, and count as unequal to the filter's.";

bool IsMoment(const Expression& literal) {
  return literal.kind == Kind::kText && ScanMoment(literal.text);
}

bool IsClock(const Expression& literal) {
  const auto moment = literal.kind == Kind::kText ? ScanMoment(literal.text) : std::nullopt;
  return moment && !moment->offset_seconds;
}

class FilterBinder {
 public:
  explicit FilterBinder(ColumnBinder& columns) : columns_(columns) {}

  absl::StatusOr<BoundFilter> BindAll(const Expression& condition) && {
    TC_ASSIGN_OR_RETURN(const Truth keeps, Bind(condition, /*is_negated=*/false));
    filter_.keeps = keeps[kWritten];
    AddDoubts(keeps, kIgnoringCase, kNearMatch,
              "differ from the filter's text only in letter case or outer spaces, and count as "
              "different.");
    AddDoubts(keeps, kWholeDays, kLastDayMissed,
              "lie later on a day that the filter names, and a date stands for its midnight. For "
              "all of that day, compare with < and the next day.");
    return std::move(filter_);
  }

 private:
  Step Add(std::vector<Step> arguments, Kernel kernel) {
    return columns_.program().Add(Type::kBoolean, std::move(arguments), std::move(kernel));
  }

  Truth Combine(const std::vector<Truth>& terms, const Kernel& kernel) {
    Truth result{};
    std::array<std::vector<Step>, kSenseCount> steps;
    for (size_t sense = 0; sense < kSenseCount; ++sense) {
      for (const Truth& term : terms) steps[sense].push_back(term[sense]);
      const bool is_as_written = sense != kWritten && steps[sense] == steps[kWritten];
      result[sense] = is_as_written ? result[kWritten] : Add(steps[sense], kernel);
    }
    return result;
  }

  void AddDoubt(Step step, const std::string& column, std::string_view surprise, Warning warning) {
    filter_.doubts.push_back(
        {step, absl::StrCat("Some cells of column ", Quote(column), " ", surprise), warning});
  }

  void AddDoubts(const Truth& keeps, Sense sense, Warning warning, std::string_view surprise) {
    if (disagreements_[sense].empty()) return;
    const Step fate_differs = Add({keeps[kWritten], keeps[sense]}, DisagreementOf);
    for (const auto& [column, steps] : disagreements_[sense]) {
      AddDoubt(Add({Add(steps, Or), fate_differs}, And), column, surprise, warning);
    }
  }

  absl::StatusOr<Truth> Bind(const Expression& condition, bool is_negated) {
    if (condition.kind == Kind::kCompare || condition.kind == Kind::kIn) {
      return BindComparison(condition, is_negated);
    }
    if (condition.kind == Kind::kIsNull) {
      return InEverySense(Add({columns_.Values(condition.arguments[0].text).step},
                              [](Arguments values) { return IsNull(values[0]); }));
    }
    std::vector<Truth> terms;
    for (const Expression& term : condition.arguments) {
      TC_ASSIGN_OR_RETURN(terms.emplace_back(),
                          Bind(term, is_negated != (condition.kind == Kind::kNot)));
    }
    if (condition.kind == Kind::kNot) return Combine(terms, NotOf);
    return Combine(terms, condition.kind == Kind::kAnd ? And : Or);
  }

  // Shares the cells out, so that those of one part are all compared in the same way.
  std::vector<Operand> PartsOf(Operand values, const Expression& test, bool is_by_cell) {
    std::vector<Operand> parts = {is_by_cell ? columns_.Part(values, Type::kUntyped) : values};
    // The zone places a clock only when it meets an offset. Placing two clocks would reorder those
    // around a skipped hour.
    if (columns_.reading().zone.is_named() && columns_.type(parts[0]) == Type::kUntyped &&
        std::ranges::any_of(test.arguments, IsClock)) {
      parts = {columns_.PartByOffset(parts[0], false), columns_.PartByOffset(parts[0], true)};
    }
    if (is_by_cell) {
      parts.push_back(columns_.Part(values, Type::kNumber));
      parts.push_back(columns_.Part(values, Type::kBoolean));
    }
    return parts;
  }

  absl::StatusOr<Truth> BindComparison(const Expression& test, bool is_negated) {
    const Operand values = columns_.Values(test.arguments[0].text);
    const Type type = columns_.type(values);
    const bool has_text = std::ranges::count(test.arguments, Kind::kText, &Expression::kind) > 0;
    // In JSON each cell has its own type.
    const bool is_by_cell = has_text && type == Type::kMixed;
    std::vector<Truth> parts;
    for (const Operand operand : PartsOf(values, test, is_by_cell)) {
      const absl::StatusOr<Truth> truth = test.kind == Kind::kIn
                                              ? BindList(test, operand, is_by_cell)
                                              : BindBound(test, operand, is_by_cell);
      TC_RETURN_IF_ERROR(columns_.InColumn(values.column, truth.status()));
      parts.push_back(*truth);
    }
    const Truth truth = parts.size() > 1 ? Combine(parts, Coalesce) : parts[0];
    for (const Sense sense : {kIgnoringCase, kWholeDays}) {
      if (truth[sense] == truth[kWritten]) continue;
      disagreements_[sense][columns_.name(values)].push_back(
          Add({truth[kWritten], truth[sense]}, DisagreementOf));
    }
    if (has_text) {
      const bool is_range_of_dates =
          test.kind == Kind::kCompare && ScanMoment(test.arguments[1].text);
      filter_.text_tests.push_back({&test,
                                    is_negated ? Add({truth[kWritten]}, NotOf) : truth[kWritten],
                                    values.step, HasCells(type) && !is_range_of_dates});
    }
    return truth;
  }

  Step Unknown(Operand values) {
    return Add({values.step},
               [](Arguments cells) { return Vector::Nulls(Type::kBoolean, cells[0].size()); });
  }

  Step FalseUnlessNull(Operand values) {
    return Add({values.step},
               [](Arguments cells) { return Booleans(Flags(cells[0].size(), 0), cells[0].valid); });
  }

  Step CompareWith(Operand operand, Comparison comparison, const Vector& value) {
    return Add({operand.step},
               [=](Arguments cells) { return Compare(cells[0], comparison, value); });
  }

  void DoubtText(Operand operand, Comparison comparison, std::string_view literal) {
    if (!HasCells(columns_.type(operand))) return;
    if (const std::optional<TextDoubt> doubt = DoubtAboutText(comparison, literal)) {
      const auto test = [=](Arguments cells) { return TestText(cells[0], doubt->applies); };
      AddDoubt(Add({operand.step}, test), columns_.name(operand), doubt->surprise, kComparedAsText);
    }
  }

  // Typed text is compared as text, and so its timestamps come after the bare date of their day.
  // `written` is true of that date if `keeps_date`.
  Step WithWholeDayOfText(Step written, bool keeps_date, Operand operand, const Vector& value) {
    if (columns_.type(operand) != Type::kText) return written;
    const std::string_view date = value.Get<Cell>()[0].text();
    if (!ScanDate(date)) return written;
    const Step is_later = Add({operand.step}, [date](Arguments cells) {
      return TestText(cells[0], [date](std::string_view text) { return IsLaterOn(date, text); });
    });
    return keeps_date ? Add({written, is_later}, Or) : Add({written, Add({is_later}, NotOf)}, And);
  }

  absl::StatusOr<Truth> BindBound(const Expression& test, Operand values, bool is_by_cell) {
    const Expression& literal = test.arguments[1];
    if (literal.kind == Kind::kNull) return InEverySense(Unknown(values));
    const absl::StatusOr<Comparable> bound =
        MakeComparable(values, literal, /*is_bound=*/true, columns_);
    if (!bound.ok()) {
      if (!is_by_cell) return bound.status();
      return InEverySense(columns_.Refusing(values, Type::kBoolean, bound.status()).step);
    }
    const Comparison comparison = test.comparison;
    DoubtText(bound->operand, comparison, literal.text);
    Truth truth = InEverySense(CompareWith(bound->operand, comparison, bound->value));
    if (comparison.if_less != comparison.if_equal) return truth;
    truth[kWholeDays] =
        bound->next_day
            ? CompareWith(bound->operand, comparison.if_less ? kLess : kAtLeast, *bound->next_day)
            : WithWholeDayOfText(truth[kWritten], comparison.if_equal, bound->operand,
                                 bound->value);
    return truth;
  }

  absl::StatusOr<Truth> BindList(const Expression& test, Operand values, bool is_by_cell) {
    std::vector<Truth> terms;
    std::map<Step, std::vector<Comparable>> lists;  // By the form of the column that they need.
    for (const Expression& literal : std::span(test.arguments).subspan(1)) {
      if (literal.kind == Kind::kNull) continue;
      absl::StatusOr<Comparable> item =
          MakeComparable(values, literal, /*is_bound=*/false, columns_);
      if (!item.ok() && is_by_cell) continue;
      TC_RETURN_IF_ERROR(item.status());
      if (test.arguments.size() == 2) DoubtText(item->operand, kEqual, literal.text);
      lists[item->operand.step].push_back(*std::move(item));
    }
    // By default pandas writes a date to JSON as a number of milliseconds.
    if (columns_.type(values) == Type::kNumber && std::ranges::any_of(test.arguments, IsMoment)) {
      AddDoubt(Add({FalseUnlessNull(values)}, NotOf), columns_.name(values), kNotDates,
               kComparedAsText);
    }
    for (const auto& [step, items] : lists) {
      TC_ASSIGN_OR_RETURN(terms.emplace_back(), BindSet(items, values));
    }
    if (std::ranges::count(test.arguments, Kind::kNull, &Expression::kind) > 0) {
      terms.push_back(InEverySense(Unknown(values)));
    }
    if (terms.empty()) return InEverySense(FalseUnlessNull(values));
    return terms.size() == 1 ? terms[0] : Combine(terms, Or);
  }

  absl::StatusOr<Step> IsAmong(const std::vector<Comparable>& items, bool ignores_case) {
    const auto set = std::make_shared<ValueSet>(ignores_case);
    for (const Comparable& item : items) TC_RETURN_IF_ERROR(set->Add(item.value));
    return Add({items[0].operand.step}, [set](Arguments cells) { return set->Has(cells[0]); });
  }

  // The items all have one operand, which is a form of `values`.
  absl::StatusOr<Truth> BindSet(const std::vector<Comparable>& items, Operand values) {
    const auto& [operand, value, next_day] = items[0];
    const Type type = columns_.type(operand);
    TC_ASSIGN_OR_RETURN(const Step is_among, IsAmong(items, /*ignores_case=*/false));
    Truth truth = InEverySense(is_among);
    if (HasCells(type)) {
      TC_ASSIGN_OR_RETURN(truth[kIgnoringCase], IsAmong(items, /*ignores_case=*/true));
    }
    if (items.size() == 1 && next_day) {
      truth[kWholeDays] =
          Add({CompareWith(operand, kAtLeast, value), CompareWith(operand, kLess, *next_day)}, And);
    } else if (items.size() == 1) {
      truth[kWholeDays] = WithWholeDayOfText(is_among, /*keeps_date=*/true, operand, value);
    }
    if (!IsTemporal(type) || !HasCells(columns_.type(values))) return truth;
    // A cell that is no date is merely unequal, though it may be a date in another spelling.
    const auto looks_like_date = [](Arguments cells) {
      const Vector has_digits = TestText(cells[0], [](std::string_view text) {
        return std::ranges::count_if(text, absl::ascii_isdigit) >= 4;
      });
      return And({{has_digits, IsNull(cells[1])}});
    };
    AddDoubt(Add({values.step, operand.step}, looks_like_date), columns_.name(values), kNotDates,
             kComparedAsText);
    return Combine({truth, InEverySense(FalseUnlessNull(values))}, Coalesce);
  }

  ColumnBinder& columns_;
  BoundFilter filter_;
  // For each sense and column: where one of its comparisons comes out otherwise in that sense.
  std::array<std::map<std::string, std::vector<Step>>, kSenseCount> disagreements_;
};

}  // namespace

absl::StatusOr<BoundFilter> BindFilter(const Expression& condition, ColumnBinder& columns) {
  return FilterBinder(columns).BindAll(condition);
}

}  // namespace tablecheck
