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
#include "core/sql/terms/source.h"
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
  if (values->type == Type::kNumber && !values->places) {
    binding.open_choices.Add(absl::StrCat("At ", binding.terms.place.Describe(),
                                          ", a number becomes text, and databases differ in how "
                                          "many places they give it; round it first."));
  }
  return Converted(binding, "printed", values, type,
                   [values, &zone = binding.reading.zone](const Vector& vector) {
                     return ToTexts(vector, values->places, zone);
                   });
}

Term FromCells(Binding& binding, Term cells, Type type) {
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
    return binding.terms.Call(
        "numbers",
        {.type = type, .name = cells->name, .currency = format.unit == kPercent ? "" : format.unit},
        {cells}, [=](Arguments written) { return ToNumbers(written[0], format); });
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

// A cast takes more words than a column of booleans has.
absl::StatusOr<Vector> SpellTruths(const Vector& texts) {
  return MapToText({&texts, 1}, [](Row row, std::string& out) {
    const Token word{Token::Kind::kWord, std::string(absl::StripAsciiWhitespace(row.text(0)))};
    if (word.IsOneOf("yes y on 1")) {
      out += "true";
    } else {
      out += word.IsOneOf("no n off 0") ? "false" : word.text;
    }
    return absl::OkStatus();
  });
}

struct TypeName {
  std::string_view names;
  Type type;
};

constexpr std::string_view kWholeTypes = "int integer bigint smallint int2 int4 int8";
constexpr std::string_view kFloatTypes = "float real double float4 float8";
constexpr auto kTypeNames = std::to_array<TypeName>({
    {kWholeTypes, Type::kNumber},
    {kFloatTypes, Type::kNumber},
    {"numeric decimal", Type::kNumber},
    {"text varchar", Type::kText},
    {"boolean bool", Type::kBoolean},
    {"date", Type::kDate},
    {"time", Type::kTime},
    {"timestamp", Type::kTimestamp},
    {"timestamptz", Type::kInstant},
    {"interval", Type::kInterval},
});

Term Rounded(Binding& binding, Term numbers, int places) {
  if (numbers->places == places) return numbers;
  return binding.terms.Call("round", {Type::kNumber, "", std::max(places, 0)},
                            {numbers, binding.terms.Whole(places)}, RoundHalfUp);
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
  return binding.terms.Call("whole", {Type::kNumber, "", 0}, {As(binding, values, Type::kNumber)},
                            ToWhole);
}

Term As(Binding& binding, Term values, Type type) {
  if (values->type == type && !values->is_literal) return values;
  if (values->is_null()) return binding.terms.Null(type);
  if (HasCells(values->type)) return FromCells(binding, values, type);
  if (HasCells(type)) return Printed(binding, values, type);
  if (IsMoment(values->type) && IsTemporal(type)) return FromMoments(binding, values, type);
  const std::string holds = absl::StrCat("it holds ", PluralOf(values->type));
  return Refusing(binding, values, type,
                  Refusal(type == Type::kNumber ? kNonNumericValue : kWrongType, "",
                          type == Type::kBoolean ? holds + ", which are neither true nor false"
                                                 : absl::StrCat(holds, ", not ", PluralOf(type))));
}

absl::StatusOr<Term> AsSurveyed(Binding& binding, Term values) {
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
  return IsUntyped(values) ? AsEquated(binding, values, *values) : AsGroupKey(binding, values);
}

Term AsGroupKey(Binding& binding, Term values) {
  if (values->type != Type::kInterval) return values;
  return binding.terms.Call("spans", {Type::kNumber}, {values}, SpansOf);
}

absl::Status Unify(Binding& binding, std::span<Term> values) {
  std::optional<Type> common;
  bool has_untyped = false;
  for (const Term value : values) {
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
  for (Term& value : values) value = As(binding, value, type);
  return absl::OkStatus();
}

absl::StatusOr<Term> Cast(Binding& binding, Term values, std::string_view type,
                          std::span<const int> numbers) {
  Terms& terms = binding.terms;
  const auto* const named = std::ranges::find_if(kTypeNames, [&](const TypeName& each) {
    return Token{Token::Kind::kWord, std::string(type)}.IsOneOf(each.names);
  });
  if (named == kTypeNames.end() || (!numbers.empty() && named->type > Type::kNumber)) {
    return terms.place.Unsupported(
        absl::StrCat("the type ", Quote(type), numbers.empty() ? "" : " with a size"));
  }
  if (values->type == Type::kBoolean && named->names == kWholeTypes) {
    return terms.Choice(
        {values, terms.Whole(1), terms.Not(values), terms.Whole(0), terms.Null(Type::kNumber)});
  }
  if (values->type == Type::kNumber && named->type == Type::kBoolean) {
    return terms.Not(terms.Compare(values, kEqual, terms.Whole(0)));
  }
  if (HasCells(values->type) && named->type == Type::kBoolean) {
    values = Converted(binding, "yes or no", AsCells(binding, values), Type::kText, SpellTruths);
  }
  Term result = As(binding, values, named->type);
  if (named->type == Type::kNumber && values->is_literal && result->is_constant() &&
      !result->is_null()) {
    result = terms.Number(ReadNumber(Cell::Text(values->text()))->value);
  }
  if (HasCells(values->type) && !HasCells(named->type) && !result->is_constant()) {
    if (values->is_constant()) TC_RETURN_IF_ERROR(Evaluate(result).status());
    Scalar guarded{
        *result, Scalar::Kind::kCall, "cast", {result}, [](Arguments cast) { return cast[0]; }};
    guarded.may_fail = true;
    result = terms.Make(std::move(guarded));
  }
  if (named->names == kWholeTypes) return Rounded(binding, result, 0);
  if (named->names == kFloatTypes) {
    return terms.Call("float", {Type::kNumber, result->name}, {result},
                      [](Arguments same) { return same[0]; });
  }
  if (numbers.empty()) return result;
  if (named->type == Type::kNumber) {
    return Rounded(binding, result, numbers.size() > 1 ? numbers[1] : 0);
  }
  return terms.Call("left", {Type::kText}, {result, terms.Whole(numbers[0])}, Left);
}

}  // namespace tablecheck
