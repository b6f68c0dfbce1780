#include "core/sql/terms/conversions.h"

#include <algorithm>
#include <array>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/engine/functions/arithmetic.h"
#include "core/engine/functions/casts.h"
#include "core/engine/functions/logic.h"
#include "core/engine/functions/rows.h"
#include "core/engine/functions/texts.h"
#include "core/engine/functions/times.h"
#include "core/engine/readings.h"
#include "core/sql/terms/compiler.h"
#include "core/sql/terms/dynamic_types.h"
#include "core/sql/terms/source.h"
#include "core/sql/terms/stored_text.h"
#include "core/values/tidy_text.h"

namespace tablecheck {
namespace {

// A refusal names the column that `values` are.
template <typename Convert>
Term Converted(Binding& binding, std::string label, Term values, Type type,
               const Convert& convert) {
  Traits traits{type, values->name};
  if (type == values->type || (type == Type::kUntyped && HasCells(values->type))) traits = *values;
  traits.type = type;
  return binding.terms.Call(
      std::move(label), traits, {values},
      [=](Arguments arguments) -> absl::StatusOr<Vector> { return convert(arguments[0]); });
}

// A token matches text exactly. A typed value has no one spelling, so -999 also stands for -999.0.
std::vector<Key> NullKeys(Type type, const Reading& reading, TextStore& store) {
  std::vector<Key> keys;
  for (const std::string& token : reading.null_tokens) {
    const auto add = [&](Key::Kind kind) {
      if (const auto key = ReadKey(kind, token, {}, reading.zone, store)) keys.push_back(*key);
    };
    add(KeyKindOf(type));
    if (type != Type::kMixed) continue;
    add(Key::Kind::kNumber);
    if (token == "true" || token == "false") add(Key::Kind::kBoolean);
  }
  return keys;
}

Term Printed(Binding& binding, Term values, Type type) {
  const Dialect& dialect = *binding.dialect;
  if (values->type == Type::kBoolean && dialect.has_dynamic_types) {
    values = As(binding, values, Type::kNumber);
  }
  if (values->type == Type::kInterval) NoteOwnIntervals(binding);
  std::optional<int> places = values->places;
  const bool has_kind = values->type == Type::kNumber && dialect.is_named();
  const bool is_float = has_kind && values->number_kind == NumberKind::kFloat;
  if (has_kind && IsInteger(values->number_kind)) places = 0;
  if (has_kind && values->number_kind == NumberKind::kEither) places.reset();
  if (values->type == Type::kNumber && (!places || is_float)) {
    binding.open_choices.Add(absl::StrCat("At ", binding.terms.place.Describe(),
                                          ", a number becomes text, and databases differ in how "
                                          "many places they give it; round it first",
                                          is_float ? ", as a decimal." : "."));
  }
  if (is_float) places = dialect.least_float_places;
  return Converted(binding, absl::StrCat("printed ", places.value_or(-1)), values, type,
                   [places, &zone = binding.reading.zone](const Vector& vector) {
                     return ToTexts(vector, places, zone);
                   });
}

// The one that holds numbers of both.
NumberKind CommonKind(const Dialect& dialect, NumberKind one, NumberKind other) {
  const auto [lesser, greater] = std::minmax(one, other);
  const bool are_unlike = lesser <= NumberKind::kEither && greater > NumberKind::kEither;
  return dialect.has_dynamic_types && are_unlike ? NumberKind::kEither : greater;
}

NumberKind KindOfCells(Binding& binding, Term cells) {
  if (!binding.dialect->is_named()) return NumberKind::kDecimal;
  if (cells->is_constant()) {
    return cells->text().find_first_of(".eE") == std::string_view::npos
               ? NumberKind::kInteger
               : binding.dialect->decimal_literals;
  }
  std::optional<NumberKind> common;
  for (const Origin& origin : cells->origins) {
    NumberKind kind = binding.types.NumberKindOf(origin);
    if (kind == NumberKind::kDecimal) kind = binding.dialect->decimal_cells;
    common = CommonKind(*binding.dialect, common.value_or(kind), kind);
  }
  return common.value_or(NumberKind::kEither);
}

Term FromCells(Binding& binding, Term cells, Type type) {
  if (binding.dialect->has_dynamic_types && cells->type == Type::kText &&
      (type == Type::kNumber || type == Type::kBoolean)) {
    return As(binding, AsLeadingNumbers(binding, cells), type);
  }
  if (type == Type::kNumber && binding.dialect->booleans_are_numbers && IsUntyped(cells) &&
      AreWrittenTruths(cells)) {
    return As(binding, As(binding, cells, Type::kBoolean), type);
  }
  if (type == Type::kNumber) {
    const Spelling spelling =
        cells->is_constant() ? Spelling() : cells->SpellingOr(binding.reading.spelling);
    if (spelling.has_mixed_marks) {
      return Refusing(
          binding, cells, type,
          Refusal(
              kAmbiguousInput, "",
              "its columns or files write numbers in different ways; CAST each column to numeric "
              "first, or say",
              {{"decimal_comma"}, {"thousands"}}));
    }
    spelling.NoteNumbers(cells->name, binding.notes);
    const NumberFormat format = spelling.numbers;
    const Term numbers = binding.terms.Call(
        "numbers",
        {.type = type, .name = cells->name, .currency = format.unit == kPercent ? "" : format.unit},
        {cells}, [=](Arguments written) { return ToNumbers(written[0], format); });
    return binding.OfKind(numbers, KindOfCells(binding, cells));
  }
  if (type == Type::kBoolean && binding.dialect->booleans_are_numbers && IsUntyped(cells) &&
      binding.types.TypeOf(*cells) == Type::kNumber) {
    return As(binding, As(binding, cells, Type::kNumber), type);
  }
  if (type == Type::kBoolean) return Converted(binding, "booleans", cells, type, ToBooleans);
  const Term texts = AsCells(binding, cells);
  if (HasCells(type)) {
    return texts->type == type && !texts->is_literal ? texts : binding.terms.Retyped(texts, type);
  }
  if (type == Type::kInterval) return Converted(binding, "intervals", texts, type, ToIntervals);
  if (type == Type::kTime) return Converted(binding, "times", texts, type, ToTimesOfDay);
  const Type read = type == Type::kDate ? Type::kTimestamp : type;
  return As(binding, AsMoments(binding, texts, read, /*refuses_others=*/true), type);
}

Term FromMoments(Binding& binding, Term moments, Type type) {
  const Zone& zone = binding.reading.zone;
  if (type == Type::kInstant) {
    return Converted(binding, "instants", moments, type,
                     [&](const Vector& clocks) { return ToInstants(clocks, zone); });
  }
  if (moments->own_clock != nullptr) return As(binding, moments->own_clock, type);
  if (moments->type == Type::kDate && type == Type::kTimestamp) {
    return binding.terms.Retyped(moments, type);
  }
  return Converted(binding, "on the clock", moments, type,
                   [=, &zone](const Vector& vector) { return OnClock({&vector, 1}, type, zone); });
}

}  // namespace

std::string_view PluralOf(Type type) {
  constexpr auto kPlurals = std::to_array<std::string_view>(
      {"text", "text", "text", "booleans", "numbers", "numbers", "intervals", "times of day",
       "dates", "timestamps", "timestamps"});
  return kPlurals[static_cast<size_t>(type)];
}

Term ValuesOf(Binding& binding, Term stored) {
  const Reading& reading = binding.reading;
  if (stored->type == Type::kFloat) {
    stored = Converted(binding, "floats", stored, Type::kNumber, [&](const Vector& floats) {
      return FromFloats(floats, reading.null_tokens);
    });
  }
  TextStore store;
  const std::vector<Key> keys = NullKeys(stored->type, reading, store);
  if (keys.empty()) return stored;
  const auto tokens = std::make_shared<ValueSet>();
  const absl::Status status = tokens->Add(keys);
  return Converted(binding, "nulls", stored, stored->type,
                   [=](const Vector& cells) -> absl::StatusOr<Vector> {
                     TC_RETURN_IF_ERROR(status);
                     TC_ASSIGN_OR_RETURN(const Vector is_token, tokens->Has(cells));
                     return NullWhere(cells, is_token);
                   });
}

Term Refusing(Binding& binding, Term values, Type type, const absl::Status& refusal) {
  return Converted(binding, refusal.ToString(), values, type,
                   [=](const Vector& cells) -> absl::StatusOr<Vector> {
                     for (size_t row = 0; row < cells.size(); ++row) {
                       if (!cells.is_null(row)) return AtRow(row, refusal);
                     }
                     return Vector::Nulls(type, cells.size());
                   });
}

Term RefusedWhere(Binding& binding, Term sign, Term values, const absl::Status& refusal) {
  Traits traits = *values;
  traits.name.clear();
  Scalar refusing{traits,
                  Scalar::Kind::kCall,
                  absl::StrCat(values->id, refusal.ToString()),
                  {sign},
                  [refusal, type = values->type](Arguments signs) -> absl::StatusOr<Vector> {
                    const Buffer<uint32_t> rows = TrueRows(signs[0]);
                    if (rows.empty()) return Vector::Nulls(type, signs[0].size());
                    return AtRow(rows[0], refusal);
                  }};
  return binding.terms.Choice({sign, binding.terms.Make(std::move(refusing)), values});
}

Type KnownTypeOf(Binding& binding, Term values) {
  return IsUntyped(values) ? binding.types.TypeOf(*values) : values->type;
}

bool AreWrittenTruths(Term values) {
  return !values->origins.empty() && ColumnTypes::SurveyOf(*values).type() == Type::kBoolean;
}

Term AsMoments(Binding& binding, Term texts, Type type, bool refuses_others,
               std::optional<DateOrder> order) {
  const Spelling spelling = texts->SpellingOr(binding.reading.spelling);
  spelling.NoteDates(texts->name, binding.notes);
  if (IsSettled(spelling.dates)) binding.date_orders.insert(spelling.dates);
  const DateOrder used = order.value_or(
      texts->is_constant() ? std::max(spelling.dates, DateOrder::kEvident) : spelling.dates);
  return Converted(
      binding, absl::StrCat(refuses_others ? "moments " : "any moments ", used), texts, type,
      [=, &zone = binding.reading.zone](const Vector& cells) -> absl::StatusOr<Vector> {
        Vector moments = ToMoments(cells, type, zone, used);
        if (refuses_others || used != DateOrder::kIso) {
          TC_RETURN_IF_ERROR(CheckAllMoments(cells, moments, used, !refuses_others));
        }
        return moments;
      });
}

Term AsCells(Binding& binding, Term values) {
  if (values->type == Type::kMixed) return Printed(binding, values, Type::kUntyped);
  return HasCells(values->type) ? values : Printed(binding, values, Type::kText);
}

Term AsEngineText(Binding& binding, Term values) {
  const bool are_floats = binding.dialect->decimal_cells == NumberKind::kFloat &&
                          IsUntyped(values) && !values->is_constant() &&
                          binding.types.TypeOf(*values) == Type::kNumber &&
                          KindOfCells(binding, values) == NumberKind::kFloat;
  return AsCells(binding, are_floats ? As(binding, values, Type::kNumber) : values);
}

void NoteOwnIntervals(Binding& binding) {
  if (!binding.dialect->has_own_intervals) return;
  binding.open_choices.Add(absl::StrCat("At ", binding.terms.place.Describe(),
                                        ", an interval is divided or becomes text, which engines "
                                        "do in different ways; take its epoch."));
}

Term InFormOfCells(Binding& binding, Term literal, Term cells, bool is_pattern) {
  if (!literal->is_constant() || !HasCells(literal->type) || literal->is_null()) return literal;
  const std::string_view text = literal->text();
  const std::string tidy = is_pattern ? Normalized(text) : Tidied(text);
  if (tidy == text) return literal;
  const auto has_lines = [](const Origin& origin) {
    return origin.table->EmptyTextIn(origin.column) != EmptyText::kTyped;
  };
  if (!binding.reading.has_tidy_text && std::ranges::any_of(cells->origins, has_lines)) {
    binding.notes.Raise(
        {Doubt::kUntidyText,
         absl::StrCat(Quote(text), " may differ invisibly from the cells of column ",
                      Quote(cells->name))});
  }
  const bool are_read = cells->kind == Scalar::Kind::kColumn || !cells->origins.empty();
  return binding.reading.tidies_text() && are_read ? binding.terms.Text(tidy, literal->is_literal)
                                                   : literal;
}

Term AsWhole(Binding& binding, Term values) {
  return binding.terms.Call(
      "whole", {.type = Type::kNumber, .places = 0, .number_kind = NumberKind::kInteger},
      {As(binding, values, Type::kNumber)}, ToWhole);
}

Term As(Binding& binding, Term values, Type type) {
  if (values->type == type && !values->is_literal) return values;
  if (values->is_null()) return binding.terms.Null(type);
  if (HasCells(values->type)) return FromCells(binding, values, type);
  if (HasCells(type)) return Printed(binding, values, type);
  if (IsMoment(values->type) && IsTemporal(type)) return FromMoments(binding, values, type);
  if (binding.dialect->booleans_are_numbers && values->type == Type::kBoolean &&
      type == Type::kNumber) {
    return binding.OfKind(binding.terms.OneOrZero(values), NumberKind::kInteger);
  }
  if (binding.dialect->booleans_are_numbers && values->type == Type::kNumber &&
      type == Type::kBoolean) {
    return binding.terms.Not(binding.terms.Compare(values, kEqual, binding.terms.Whole(0)));
  }
  const std::string holds = absl::StrCat("it holds ", PluralOf(values->type));
  return Refusing(binding, values, type,
                  Refusal(type == Type::kNumber ? kNonNumericValue : kWrongType, "",
                          type == Type::kBoolean ? holds + ", which are neither true nor false"
                                                 : absl::StrCat(holds, ", not ", PluralOf(type))));
}

absl::StatusOr<Term> AsSurveyed(Binding& binding, Term values) {
  TC_RETURN_IF_ERROR(CheckHasOrder(*values));
  if (!IsUntyped(values)) return values;
  TC_ASSIGN_OR_RETURN(const Type type, binding.types.OrderedTypeOf(*values));
  return As(binding, values, type);
}

absl::StatusOr<Term> AsSortKey(Binding& binding, Term values) {
  return AsSurveyed(binding, AsGroupKey(binding, values));
}

bool TakesTwinsAsOne(Binding& binding, const Traits& cells) {
  const Survey survey = ColumnTypes::SurveyOf(cells);
  const std::string& example =
      survey.Has(CellClass::kCode) ? survey.first(CellClass::kCode) : survey.odd_cell();
  binding.notes.Raise(
      {Doubt::kTwinKeys,
       absl::StrCat("column ", Quote(cells.name), " may meet one value in two spellings",
                    example.empty() ? "" : ", as with " + Quote(example)),
       absl::StrCat(CastOf(cells, "text"), " or ",
                    CastOf(cells, survey.Has(CellClass::kDate) ? "date" : "numeric"))});
  return binding.reading.readings.Takes(Doubt::kTwinKeys);
}

Term AsPlainText(Binding& binding, Term values) {
  const Spelling spelling = values->SpellingOr();
  return Converted(binding, "plain", AsCells(binding, values), Type::kText,
                   [=](const Vector& texts) { return ToPlainTexts(texts, spelling); });
}

Term AsEquated(Binding& binding, Term values, const Traits& both) {
  Type type = binding.types.TypeOfTwins(both);
  // 3.1 and 3.10 may be two versions.
  if (type == Type::kNumber && ColumnTypes::SurveyOf(both).has_text() &&
      !TakesTwinsAsOne(binding, both)) {
    return values;
  }
  // JSON and sheets may have both 7 and "7".
  if (HasCells(type) &&
      (values->type == Type::kMixed || binding.types.MayHaveTwinsAmongText(both))) {
    return TakesTwinsAsOne(binding, both) ? AsPlainText(binding, values) : values;
  }
  if (!IsMoment(type)) return HasCells(type) ? values : As(binding, values, type);
  // A date with two readings equals one that is spelt alike in either.
  const Spelling common = both.SpellingOr();
  DateOrder order = values->SpellingOr().dates;
  if (!IsSettled(order)) {
    order = IsSettled(common.dates) ? common.dates : DateOrder::kAsSpelt;
  }
  const Survey survey = ColumnTypes::SurveyOf(both);
  const bool has_clocks = survey.Has(CellClass::kDate) || survey.Has(CellClass::kTimestamp);
  // A cell's offset counts only against another offset, or a named zone.
  if (type != Type::kInstant || (has_clocks && !binding.reading.zone.is_named())) {
    type = Type::kTimestamp;
  }
  return AsMoments(binding, AsCells(binding, values), type, /*refuses_others=*/true, order);
}

Term AsDistinguished(Binding& binding, Term values) {
  if (const absl::Status status = CheckHasEquality(*values); !status.ok()) {
    return Refusing(binding, values, values->type, status);
  }
  return IsUntyped(values) ? AsEquated(binding, values, *values) : AsGroupKey(binding, values);
}

Term AsGroupKey(Binding& binding, Term values) {
  if (values->type != Type::kInterval) return values;
  return binding.terms.Call("spans", {Type::kNumber}, {values}, SpansOf);
}

absl::Status Unify(Binding& binding, std::span<Term> values) {
  const Dialect& dialect = *binding.dialect;
  const bool has_numbers = dialect.booleans_are_numbers &&
                           std::ranges::count(values, Type::kBoolean, &Scalar::type) > 0 &&
                           std::ranges::any_of(values, [&](Term value) {
                             return KnownTypeOf(binding, value) == Type::kNumber;
                           });
  const bool has_text = std::ranges::any_of(
      values, [](Term value) { return value->type == Type::kText && !value->is_null(); });
  std::optional<Type> common;
  bool has_untyped = false;
  for (Term& value : values) {
    // Under dynamic types each value would keep its own, so none is read as another's.
    const bool is_number = dialect.has_dynamic_types && has_text && IsUntyped(value) &&
                           binding.types.TypeOf(*value) == Type::kNumber;
    if (is_number || (value->type == Type::kBoolean && has_numbers)) {
      value = As(binding, value, Type::kNumber);
    }
    if (dialect.has_dynamic_types && !value->is_null()) value = As(binding, value, value->type);
    has_untyped |= IsUntyped(value);
    if (value->is_literal || IsUntyped(value)) continue;
    if (common && *common != value->type && !(IsMoment(*common) && IsMoment(value->type))) {
      return binding.terms.place.Refuse(
          kWrongType, absl::StrCat(PluralOf(*common), " and ", PluralOf(value->type),
                                   " cannot go together; CAST one to the other"));
    }
    common = std::max(common.value_or(value->type), value->type);
  }
  for (const Term value : values) {
    if (common != Type::kDate || !IsUntyped(value)) continue;
    // The cells may have times of day, which must not be lost.
    TC_ASSIGN_OR_RETURN(const Type type, binding.types.OrderedTypeOf(*value));
    if (type > Type::kDate) common = Type::kTimestamp;
  }
  const auto is_quoted = [](Term value) { return value->is_literal && !value->is_null(); };
  if (!common && std::ranges::any_of(values, &Scalar::is_sum) &&
      std::ranges::any_of(values, is_quoted)) {
    common = Type::kNumber;
  }
  const bool are_null = std::ranges::all_of(values, &Scalar::is_null);
  const Type type = common.value_or(has_untyped || are_null ? Type::kUntyped : Type::kText);
  std::optional<NumberKind> kind;
  for (Term& value : values) {
    const bool is_bare_null = value->is_null() && (value->is_literal || dialect.has_dynamic_types);
    value = As(binding, value, type);
    if (!is_bare_null) {
      kind = CommonKind(dialect, kind.value_or(value->number_kind), value->number_kind);
    }
  }
  for (Term& value : values) value = binding.OfKind(value, kind.value_or(NumberKind::kInteger));
  return absl::OkStatus();
}

}  // namespace tablecheck
