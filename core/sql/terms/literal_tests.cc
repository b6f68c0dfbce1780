#include "core/sql/terms/literal_tests.h"

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/engine/functions/casts.h"
#include "core/engine/functions/logic.h"
#include "core/engine/functions/rows.h"
#include "core/sql/terms/conditions.h"
#include "core/sql/terms/conversions.h"
#include "core/sql/terms/source.h"
#include "core/sql/terms/stored_text.h"
#include "core/sql/terms/text_doubts.h"

namespace tablecheck {
namespace {

bool HasOffset(std::string_view text, DateOrder order) {
  // Most cells show at a glance that they have nothing after their clock.
  const auto is_of_clock = [](char byte) {
    return (byte >= '.' && byte <= ':') || byte == ' ' || byte == 'T';
  };
  constexpr size_t kDateBytes = 10;
  if (std::ranges::all_of(text.substr(std::min(kDateBytes, text.size())), is_of_clock)) {
    return false;
  }
  const std::optional<Moment> moment = ScanMoment(text, order);
  return moment && moment->offset_seconds;
}

// A condition as it was written, and as it may have been meant.
using Truth = std::array<Term, Doubts::kValues>;

Truth InEverySense(Term term) { return {term, term, term}; }

absl::Status Unreadable(Type type, std::string_view text) {
  std::string_view example = "'2025-04-12' or '2025-04-12 14:30:00+02:00'";
  if (type == Type::kNumber) example = "-1234.5";
  if (type == Type::kBoolean) example = "true or false";
  if (type == Type::kTime) example = "'14:30:00'";
  if (type == Type::kInterval) example = "'3 days'";
  return Refusal(kWrongType, "",
                 absl::StrCat("it holds ", PluralOf(type), ", so it cannot be compared with ",
                              Quote(text), "; write a value like ", example));
}

constexpr std::string_view kNotDates = "are not ISO dates, and count as unequal to the filter's.";

bool IsQuoted(Term constant) { return constant->is_literal && !constant->is_null(); }

std::optional<Moment> MomentIn(Term constant) {
  return IsQuoted(constant) ? ScanMoment(constant->text()) : std::nullopt;
}

bool IsClock(Term constant) {
  const std::optional<Moment> moment = MomentIn(constant);
  return moment ? !moment->offset_seconds
                : constant->type == Type::kDate || constant->type == Type::kTimestamp;
}

class Tester {
 public:
  Tester(Binding& binding, Comparison comparison, std::span<const Term> constants)
      : binding_(binding),
        terms_(binding.terms),
        comparison_(comparison),
        constants_(constants.begin(), constants.end()) {}

  absl::StatusOr<Term> Test(Term values) && {
    const auto placed = [&](const absl::Status& status) {
      return values->name.empty() ? terms_.place.Locate(status) : InColumn(values->name, status);
    };
    for (Term& constant : constants_) {
      // Text from a subquery or a CASE is read as a quoted literal is.
      if (IsUntyped(values) && constant->type == Type::kText && !constant->is_null()) {
        constant = terms_.Text(constant->text(), /*is_literal=*/true);
      }
      if (!IsQuoted(constant) || !HasCells(values->type)) continue;
      constant = InFormOfCells(binding_, constant, values);
      for (const Origin& origin : values->origins) {
        origin.table->KeepAsText(origin.column, constant->text());
      }
    }
    const auto first_quoted = std::ranges::find_if(constants_, IsQuoted);
    const bool has_quoted = first_quoted != constants_.end();
    if (has_quoted) {
      doubts_.literals =
          Quote((*first_quoted)->text()) + (constants_.size() > 1 ? " and the rest" : "");
    }
    spelling_ = values->SpellingOr(binding_.reading.spelling);
    if (const absl::Status status = RespellDates(values); !status.ok()) return placed(status);
    if (comparison_.is_bound()) TC_RETURN_IF_ERROR(CheckHasOrder(*values));
    if (IsUntyped(values) && has_quoted) {
      TC_ASSIGN_OR_RETURN(values, AsItsType(values));
    }
    // In JSON each cell has its own type.
    is_by_cell_ = has_quoted && values->type == Type::kMixed;
    std::vector<Truth> parts;
    for (const Term cells : PartsOf(values)) {
      const absl::StatusOr<Truth> truth =
          comparison_.is_bound() ? TestBound(cells) : TestList(cells);
      if (!truth.ok()) return placed(truth.status());
      parts.push_back(*truth);
    }
    const Truth truth =
        Combine(parts, [&](const std::vector<Term>& all) { return FirstKnown(all); });
    doubts_.column = values->name.empty() ? terms_.place.Excerpt() : values->name;
    if (has_quoted) {
      doubts_.text_test = terms_.place.part.data();
      // A guard against empty text is meant to match nothing.
      doubts_.is_text =
          !(constants_.size() == 1 && IsQuoted(constants_[0]) && constants_[0]->text().empty()) &&
          HasCells(values->type) && !(comparison_.is_bound() && MomentIn(constants_[0]));
    } else if (truth == InEverySense(truth[Doubts::kWritten]) && signs_.empty()) {
      return truth[Doubts::kWritten];
    }
    Scalar doubted{{Type::kBoolean}, Scalar::Kind::kDoubted, "", {truth.begin(), truth.end()}};
    doubted.arguments.push_back(values);
    doubted.arguments.insert(doubted.arguments.end(), signs_.begin(), signs_.end());
    doubted.doubts = std::make_shared<Doubts>(std::move(doubts_));
    return terms_.Make(std::move(doubted));
  }

 private:
  // Values and a constant in forms that can be compared.
  struct Comparable {
    Term values;
    Term constant;
    // The next midnight, if the constant is a bare date and the values may have times of day.
    Term next_day = nullptr;
  };

  template <typename Connect>
  static Truth Combine(const std::vector<Truth>& truths, Connect connect) {
    Truth combined{};
    for (size_t sense = 0; sense < combined.size(); ++sense) {
      std::vector<Term> terms;
      terms.reserve(truths.size());
      for (const Truth& truth : truths) terms.push_back(truth[sense]);
      combined[sense] = connect(terms);
    }
    return combined;
  }

  // Puts ISO dates in place of literals that are spelt as the cells are.
  absl::Status RespellDates(Term values) {
    if (!IsMoment(values->type) &&
        !(IsUntyped(values) && (spelling_.has_dates || comparison_.is_bound()))) {
      return absl::OkStatus();
    }
    const auto spelt = [&](Term each) -> std::optional<SpeltDate> {
      if (!IsQuoted(each) || MomentIn(each)) return std::nullopt;
      // Beside cells that are no dates, 2025-04-1 is a code or the start of one.
      const bool is_code = !IsMoment(values->type) && !spelling_.has_dates &&
                           spelling_.dates == DateOrder::kIso && LeadingDigits(each->text()) == 4;
      return is_code ? std::nullopt : SpeltDate::Scan(each->text());
    };
    const auto needs_order = [&](Term each) {
      const SpeltDate date = spelt(each).value_or(SpeltDate());
      return date.needs_order || date.has_short_year;
    };
    // Equality with a date that is spelt alike comes out the same in either order.
    const bool is_alike = !comparison_.is_bound() && std::ranges::all_of(constants_, needs_order);
    if (is_alike && spelling_.has_open_dates) spelling_.dates = DateOrder::kAsSpelt;
    const DateOrder order = std::max(spelling_.dates, DateOrder::kEvident);
    for (Term& constant : constants_) {
      const std::optional<SpeltDate> date = spelt(constant);
      if (!date) continue;
      const std::optional<Moment> moment = date->In(order);
      if (!moment && is_alike && order >= DateOrder::kMixed) continue;
      if (!moment) return NotAMoment(constant->text(), order);
      constant = terms_.Text(PrintMoment(*moment), /*is_literal=*/true);
    }
    return absl::OkStatus();
  }

  // Quoted text is read as the type of its column. A date's own spelling says enough, and a word
  // is simply equal to no value.
  absl::StatusOr<Term> AsItsType(Term cells) {
    const auto are_all = [&](auto test) {
      return std::ranges::all_of(constants_,
                                 [&](Term each) { return !IsQuoted(each) || test(each->text()); });
    };
    const auto is_word = [](std::string_view text) { return Classify(text) >= CellClass::kMark; };
    if (are_all([](std::string_view text) { return ScanMoment(text).has_value(); })) return cells;
    if (!comparison_.is_bound() && are_all(is_word)) return cells;
    TC_ASSIGN_OR_RETURN(const Type type, comparison_.is_bound()
                                             ? binding_.types.OrderedTypeOf(*cells)
                                             : binding_.types.TypeOf(*cells));
    if (HasCells(type)) return cells;
    if (IsMoment(type)) {
      return comparison_.is_bound() ? As(binding_, cells, Type::kTimestamp) : cells;
    }
    if (type == Type::kNumber && !comparison_.is_bound() && cells->type == Type::kUntyped &&
        !ColumnTypes::SurveyOf(*cells).is_irregular() &&
        binding_.types.TypeOfTwins(*cells) == type && !TakesTwinsAsOne(binding_, *cells)) {
      return cells;
    }
    for (Term& constant : constants_) {
      if (!IsQuoted(constant) || type != Type::kNumber) continue;
      // It may be spelt as the cells are.
      const std::string_view text = constant->text();
      const NumberFormat format =
          Respell(text, spelling_.numbers) ? spelling_.numbers : NumberFormat();
      if (const auto number = ReadNumber(Cell::Text(text), format); number.ok()) {
        constant = terms_.Number(number->value);
      }
    }
    if (!comparison_.is_bound()) {
      std::erase_if(constants_, [&](Term each) { return IsQuoted(each) && is_word(each->text()); });
    }

    return As(binding_, cells, type);
  }

  // Unlike SQL's coalesce, it computes them all.
  Term FirstKnown(const std::vector<Term>& conditions) {
    if (conditions.size() == 1) return conditions[0];
    Scalar first{{Type::kBoolean}, Scalar::Kind::kCall, "first known", conditions, Coalesce};
    first.keeps_nulls = false;
    return terms_.Make(std::move(first));
  }

  Term TextTest(std::string label, Term texts, std::function<bool(std::string_view)> test) {
    return terms_.Call(
        std::move(label), {Type::kBoolean}, {texts},
        [test = std::move(test)](Arguments cells) { return TestText(cells[0], test); });
  }

  Term FalseUnlessNull(Term values) {
    return terms_.OnlyWhere(terms_.Not(terms_.IsNull(values)), terms_.Boolean(false));
  }

  // The cells of a kMixed column that have one type.
  Term PartOf(Term mixed, Type type) {
    const Term part =
        terms_.Call(absl::StrCat("only ", PluralOf(type)),
                    type == Type::kUntyped ? Traits{type, mixed->name, {}, mixed->origins}
                                           : Traits{Type::kMixed, mixed->name},
                    {mixed}, [type](Arguments cells) { return OnlyCellsOf(type, cells[0]); });
    return As(binding_, part, type);
  }

  // The texts that are moments with an offset, or else all the others.
  Term PartByOffset(Term texts, bool has_offsets) {
    const Term is_other = TextTest(has_offsets ? "has no offset" : "has an offset", texts,
                                   [has_offsets, order = spelling_.dates](std::string_view text) {
                                     return HasOffset(text, order) != has_offsets;
                                   });
    return terms_.Call("null where", *texts, {texts, is_other},
                       [](Arguments cells) { return NullWhere(cells[0], cells[1]); });
  }

  // Shares the cells out, so that those of one part are all compared in the same way.
  std::vector<Term> PartsOf(Term values) {
    std::vector<Term> parts = {is_by_cell_ ? PartOf(values, Type::kUntyped) : values};
    // The zone places a clock only when it meets an offset. Placing two clocks would reorder those
    // around a skipped hour.
    if (binding_.reading.zone.is_named() && parts[0]->type == Type::kUntyped &&
        std::ranges::any_of(constants_, IsClock)) {
      with_offsets_ = PartByOffset(parts[0], true);
      parts = {PartByOffset(parts[0], false), with_offsets_};
    }
    if (is_by_cell_) {
      parts.insert(parts.end(), {PartOf(values, Type::kNumber), PartOf(values, Type::kBoolean)});
    }
    return parts;
  }

  Comparable WithMoment(Term values, const Moment& moment) {
    const bool has_zone = moment.offset_seconds || values == with_offsets_;
    if (HasCells(values->type)) {
      values = AsMoments(binding_, AsCells(binding_, values),
                         has_zone ? Type::kInstant : Type::kTimestamp, comparison_.is_bound(),
                         spelling_.dates);
    } else if (moment.offset_seconds) {
      values = As(binding_, values, Type::kInstant);
    } else if (values->own_clock != nullptr) {
      values = values->own_clock;
    }
    const Type type = values->type;
    const auto constant = [&](const Moment& at) {
      return terms_.Number(
          at.At(type == Type::kInstant ? binding_.reading.zone.ToInstant(at) : at.seconds), type);
    };
    const bool has_next_day = moment.is_bare_date && type != Type::kDate;
    return {values, constant(moment),
            has_next_day ? constant({moment.seconds + kSecondsPerDay}) : nullptr};
  }

  absl::StatusOr<Comparable> WithLiteral(Term values, Term literal) {
    const Type type = values->type;
    const std::string_view text = literal->text();
    std::optional<Moment> moment =
        IsMoment(type) || type == Type::kUntyped ? ScanMoment(text) : std::nullopt;
    // As text, only ISO dates sort beside a year or a month.
    const bool has_spelt_dates =
        type == Type::kUntyped && spelling_.has_dates && spelling_.dates != DateOrder::kIso;
    if (!moment && (IsMoment(type) || has_spelt_dates) && comparison_.is_bound()) {
      moment = ScanYearOrMonth(text);
    }
    if (moment) return WithMoment(values, *moment);
    if (HasCells(type)) return Comparable{values, literal};
    const Term constant = As(binding_, literal, type);
    if (!constant->is_constant() || (type == Type::kTime && !ScanTimeOfDay(text))) {
      return Unreadable(type, text);
    }
    return Comparable{AsGroupKey(binding_, values), AsGroupKey(binding_, constant)};
  }

  absl::StatusOr<Comparable> With(Term values, Term constant) {
    if (constant->is_literal) return WithLiteral(values, constant);
    const Type type = constant->type;
    if (IsMoment(type) && (IsMoment(values->type) || HasCells(values->type))) {
      Moment moment = Row{{&constant->constant, 1}}.moment(0);
      moment.is_bare_date = type == Type::kDate;
      if (type == Type::kInstant) moment.offset_seconds = 0;
      return WithMoment(values, moment);
    }
    if (type == Type::kNumber || type == Type::kBoolean) {
      return Comparable{As(binding_, values, type), constant};
    }
    TC_ASSIGN_OR_RETURN(const auto sides,
                        MakeComparable(binding_, values, constant, comparison_.is_bound()));
    if (sides.second->is_constant()) return Comparable{sides.first, sides.second};
    return Unreadable(values->type, constant->text());
  }

  void DoubtText(const Comparable& sides) {
    if (!HasCells(sides.values->type) || !sides.constant->is_literal) return;
    if (const std::optional<TextDoubt> doubt =
            DoubtAboutText(comparison_, sides.constant->text(), spelling_.numbers)) {
      const Term test = terms_.Compare(sides.values, comparison_, sides.constant);
      signs_.push_back(TextTest(absl::StrCat("doubt of ", test->id), sides.values, doubt->applies));
      doubts_.notes.push_back(doubt->surprise);
    }
  }

  // Typed text is compared as text, and so its timestamps come after the bare date of their day.
  Term WithWholeDayOfText(Term written, const Comparable& sides) {
    if (sides.values->type != Type::kText) return written;
    const std::string_view date = sides.constant->text();
    if (!ScanDate(date)) return written;
    const Term is_later = TextTest(absl::StrCat("later on ", date), sides.values,
                                   [date](std::string_view text) { return IsLaterOn(date, text); });
    return comparison_.if_equal ? terms_.Or({written, is_later})
                                : terms_.And({written, terms_.Not(is_later)});
  }

  absl::StatusOr<Truth> TestBound(Term values) {
    if (constants_[0]->is_null()) return InEverySense(terms_.Null(Type::kBoolean));
    const absl::StatusOr<Comparable> sides = With(values, constants_[0]);
    if (!sides.ok()) {
      if (!is_by_cell_) return sides.status();
      return InEverySense(Refusing(binding_, values, Type::kBoolean, sides.status()));
    }
    DoubtText(*sides);
    Truth truth = InEverySense(terms_.Compare(sides->values, comparison_, sides->constant));
    if (comparison_.if_less != comparison_.if_equal) return truth;
    truth[Doubts::kWholeDays] =
        sides->next_day != nullptr
            ? terms_.Compare(sides->values, comparison_.if_less ? kLess : kAtLeast, sides->next_day)
            : WithWholeDayOfText(truth[Doubts::kWritten], *sides);
    return truth;
  }

  absl::StatusOr<Truth> TestList(Term values) {
    std::map<size_t, std::vector<Comparable>> lists;  // By the form of the values that they need.
    for (const Term constant : constants_) {
      if (constant->is_null()) continue;
      const absl::StatusOr<Comparable> sides = With(values, constant);
      if (!sides.ok() && is_by_cell_) continue;
      TC_RETURN_IF_ERROR(sides.status());
      if (constants_.size() == 1) DoubtText(*sides);
      lists[sides->values->id].push_back(*sides);
    }
    // By default pandas writes a date to JSON as a number of milliseconds.
    if (values->type == Type::kNumber &&
        std::ranges::any_of(constants_, [](Term each) { return MomentIn(each).has_value(); })) {
      signs_.push_back(terms_.Not(terms_.IsNull(values)));
      doubts_.notes.push_back(kNotDates);
    }
    std::vector<Truth> truths;
    for (const auto& [id, items] : lists) {
      TC_ASSIGN_OR_RETURN(truths.emplace_back(), TestSet(items, values));
    }
    if (std::ranges::any_of(constants_, &Scalar::is_null)) {
      truths.push_back(InEverySense(terms_.Null(Type::kBoolean)));
    }
    if (truths.empty()) return InEverySense(FalseUnlessNull(values));
    return Combine(truths, [&](const std::vector<Term>& all) { return terms_.Or(all); });
  }

  absl::StatusOr<Term> IsAmong(const std::vector<Comparable>& items, bool ignores_case) {
    const Term values = items[0].values;
    if (items.size() == 1 && !HasCells(values->type)) {
      return terms_.Compare(values, kEqual, items[0].constant);
    }
    const auto set = std::make_shared<ValueSet>(ignores_case);
    std::string label = ignores_case ? "like one of" : "one of";
    for (const Comparable& item : items) {
      TC_RETURN_IF_ERROR(set->Add(item.constant->constant));
      absl::StrAppend(&label, " ", item.constant->id);
    }
    return terms_.Call(label, {Type::kBoolean}, {values},
                       [set](Arguments cells) { return set->Has(cells[0]); });
  }

  // The items all have one form of `original`.
  absl::StatusOr<Truth> TestSet(const std::vector<Comparable>& items, Term original) {
    const auto& [values, constant, next_day] = items[0];
    TC_ASSIGN_OR_RETURN(const Term is_among, IsAmong(items, /*ignores_case=*/false));
    Truth truth = InEverySense(is_among);
    if (HasCells(values->type)) {
      TC_ASSIGN_OR_RETURN(truth[Doubts::kIgnoringCase], IsAmong(items, /*ignores_case=*/true));
    }
    if (items.size() == 1) {
      truth[Doubts::kWholeDays] = next_day != nullptr
                                      ? terms_.And({terms_.Compare(values, kAtLeast, constant),
                                                    terms_.Compare(values, kLess, next_day)})
                                      : WithWholeDayOfText(is_among, items[0]);
    }
    if (!IsMoment(values->type) || !HasCells(original->type)) return truth;
    // A cell that is no date is merely unequal, though it may be a date in another spelling.
    const Term has_digits =
        TextTest("has four digits", AsCells(binding_, original), [](std::string_view text) {
          return std::ranges::count_if(text, absl::ascii_isdigit) >= 4;
        });
    signs_.push_back(terms_.OnlyWhere(terms_.IsNull(values), has_digits));
    doubts_.notes.push_back(kNotDates);
    return Combine({truth, InEverySense(FalseUnlessNull(original))},
                   [&](const std::vector<Term>& all) { return FirstKnown(all); });
  }

  Binding& binding_;
  Terms& terms_;
  Comparison comparison_;
  std::vector<Term> constants_;
  Spelling spelling_;
  bool is_by_cell_ = false;
  Term with_offsets_ = nullptr;  // One of the parts.
  Doubts doubts_;
  std::vector<Term> signs_;  // One for each of the doubts' notes.
};

}  // namespace

absl::StatusOr<Term> TestAgainstConstants(Binding& binding, Term values, Comparison comparison,
                                          std::span<const Term> constants) {
  return Tester(binding, comparison, constants).Test(values);
}

}  // namespace tablecheck
