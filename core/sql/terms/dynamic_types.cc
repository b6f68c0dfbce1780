#include "core/sql/terms/dynamic_types.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/engine/functions/casts.h"
#include "core/engine/functions/comparisons.h"
#include "core/sql/terms/conversions.h"
#include "core/values/numeral.h"

namespace tablecheck {

namespace {

void NoteWrittenTruths(Binding& binding, Term texts) {
  if (!AreWrittenTruths(texts)) return;
  binding.open_choices.Add(absl::StrCat(
      "Column ", Quote(texts->name),
      " was taken as text, but the engine may hold it as 1 and 0; compare it with text."));
}

}  // namespace

Term AsStoredDynamically(Binding& binding, Term column) {
  bool is_text = IsTemporal(column->type);
  if (IsUntyped(column)) {
    // Numbers beside words stay untyped, and are refused where their type would matter.
    const Type type = binding.types.TypeOf(*column);
    is_text = IsTemporal(type) || type == Type::kBoolean ||
              (type == Type::kText && !ColumnTypes::SurveyOf(*column).mixture());
  }
  if (!is_text) return column;
  return binding.terms.Marked(As(binding, column, Type::kText), NumberKind::kDecimal,
                              /*has_affinity=*/true);
}

Term AsLeadingNumbers(Binding& binding, Term texts) {
  NoteWrittenTruths(binding, texts);
  const Term numbers = binding.terms.Call(
      "leading numbers", {Type::kNumber, texts->name}, {texts},
      [](Arguments cells) { return ToLeadingNumbers(cells[0], /*are_whole=*/false); });
  const bool are_whole =
      IsInteger(texts->number_kind) ||
      (texts->is_constant() && texts->text().find_first_of(".eE") == std::string_view::npos);
  return binding.OfKind(numbers, are_whole ? NumberKind::kBigInteger : NumberKind::kEither);
}

void MeetDynamically(Binding& binding, Term& one, Term& other) {
  if (one->is_null() || other->is_null() ||
      (one->type == Type::kText) == (other->type == Type::kText)) {
    return;
  }
  Terms& terms = binding.terms;
  Term& text = one->type == Type::kText ? one : other;
  Term& number = one->type == Type::kText ? other : one;
  const Type type = KnownTypeOf(binding, number);
  if (type != Type::kNumber && number->type != Type::kBoolean) return;
  NoteWrittenTruths(binding, text);
  const bool is_numeric = number->has_affinity;
  number = As(binding, number, Type::kNumber);
  const auto fixed = [&](Term values, const Decimal& value) {
    return terms.OnlyWhere(terms.Not(terms.IsNull(values)), terms.Number(value));
  };
  // Text that stays text comes after every number.
  if (is_numeric) {
    const Term is_numeral =
        terms.Call("is a numeral", {Type::kBoolean}, {text}, [](Arguments texts) {
          return TestText(texts[0], [](std::string_view cell) {
            return Numeral::Scan(absl::StripAsciiWhitespace(cell)).has_value();
          });
        });
    constexpr int kPastEveryFloat = 400;
    text = terms.Choice(
        {is_numeral, AsLeadingNumbers(binding, text), fixed(text, {TenToThe(kPastEveryFloat), 0})});
  } else if (text->has_affinity) {
    number = As(binding, number, Type::kText);
  } else {
    number = fixed(number, Decimal(0));
    text = fixed(text, Decimal(1));
  }
}

}  // namespace tablecheck
