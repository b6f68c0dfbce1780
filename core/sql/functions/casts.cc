// SQL's CAST and TRY_CAST.
#include "core/engine/functions/casts.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/engine/functions/logic.h"
#include "core/engine/functions/rows.h"
#include "core/engine/functions/texts.h"
#include "core/sql/functions/functions.h"
#include "core/sql/terms/compiler.h"
#include "core/sql/terms/conversions.h"
#include "core/sql/terms/stored_text.h"
#include "re2/re2.h"

namespace tablecheck {
namespace {

struct TypeName {
  std::string_view names;
  Type type;
  NumberKind kind = NumberKind::kDecimal;
  int bits = 0;  // Of an integer. Only try_cast goes by them.
};

constexpr auto kTypeNames = std::to_array<TypeName>({
    {"tinyint", Type::kNumber, NumberKind::kInteger, 8},
    {"smallint int2", Type::kNumber, NumberKind::kInteger, 16},
    {"int integer int4", Type::kNumber, NumberKind::kInteger, 32},
    {"bigint int8", Type::kNumber, NumberKind::kBigInteger, 64},
    {"hugeint", Type::kNumber, NumberKind::kBigInteger, 128},
    {"float real double float4 float8", Type::kNumber, NumberKind::kFloat},
    {"numeric decimal dec", Type::kNumber},
    {"text varchar", Type::kText},
    {"boolean bool", Type::kBoolean},
    {"date", Type::kDate},
    {"time", Type::kTime},
    {"timestamp datetime", Type::kTimestamp},
    {"timestamptz", Type::kInstant},
    {"interval", Type::kInterval},
});

const TypeName* FindType(std::string_view name) {
  const auto* const found = std::ranges::find_if(
      kTypeNames, [&](const TypeName& each) { return IsOneOf(name, each.names); });
  return found != kTypeNames.end() ? found : nullptr;
}

// A cast takes more words than a column of booleans has.
absl::StatusOr<Vector> SpellTruths(Arguments texts) {
  return MapToText(texts, [](Row row, std::string& out) {
    const std::string_view word = absl::StripAsciiWhitespace(row.text(0));
    if (IsOneOf(word, "yes y on 1")) {
      out += "true";
    } else {
      out += IsOneOf(word, "no n off 0") ? "false" : word;
    }
    return absl::OkStatus();
  });
}

// Whether an engine reads the text as that type, or none if engines may differ.
std::optional<bool> IsReadableAs(Type type, std::string_view text) {
  if (type == Type::kBoolean) return IsOneOf(text, "true false t f yes no y n 1 0");
  const std::string_view bare = absl::StripAsciiWhitespace(text);
  if (type == Type::kNumber) {
    static const RE2 unsure(R"((?i)[-+]?(nan|inf|infinity|0[xb][\da-f_]+|[\d.]+[_e][-+\d._e]*))");
    if (Numeral::Scan(bare)) return true;
    return RE2::FullMatch(bare, unsure) ? std::nullopt : std::optional(false);
  }
  static const RE2 iso_date(R"(\d{4}-\d\d-\d\d)");
  static const RE2 unsure(
      R"((?i)-?\d{3,}[-/\\ ]\d+[-/\\ ]\d.*|\d\d[-/\\ ]\d+[-/\\ ]\d\d?(\D.*)?|-?infinity|epoch)");
  if (RE2::FullMatch(bare, iso_date)) return ScanDate(bare).has_value();
  if (RE2::FullMatch(bare.substr(0, 10), iso_date) && ScanMoment(bare)) return true;
  return RE2::FullMatch(bare, unsure) ? std::nullopt : std::optional(false);
}

// The same texts, but null where they cannot be read.
absl::StatusOr<Vector> OnlyReadable(const Vector& texts, Type type) {
  Flags is_unreadable(texts.size(), 0);
  for (size_t row = 0; row < texts.size(); ++row) {
    Work::PollSometimes();
    const std::string_view text = texts.Get<Cell>()[row].text();
    const std::optional<bool> is_readable = texts.is_null(row) ? true : IsReadableAs(type, text);
    if (!is_readable) {
      return AtRow(row,
                   Refusal(kUnsupportedSql, "", "try_cast is not supported for " + Quote(text)));
    }
    is_unreadable[row] = *is_readable ? 0 : 1;
  }
  return NullWhere(texts, {Type::kBoolean, is_unreadable});
}

}  // namespace

Term AsFloats(Terms& terms, Term numbers) {
  return terms.Call("float", {Type::kNumber, numbers->name}, {numbers},
                    [](Arguments same) { return same[0]; });
}

Bound Cast(Binding& binding, Term values, std::string_view type, std::span<const int> numbers) {
  Terms& terms = binding.terms;
  const TypeName* const named = FindType(type);
  if (named == nullptr || (!numbers.empty() && named->type > Type::kNumber)) {
    return terms.place.Unsupported(
        absl::StrCat("the type ", Quote(type), numbers.empty() ? "" : " with a size"));
  }
  if (IsInteger(named->kind) && IsUntyped(values) && AreWrittenTruths(values)) {
    values = As(binding, values, Type::kBoolean);
  }
  if (values->type == Type::kBoolean && IsInteger(named->kind)) {
    return binding.OfKind(terms.OneOrZero(values), named->kind);
  }
  if (values->type == Type::kNumber && named->type == Type::kBoolean) {
    return terms.Not(terms.Compare(values, kEqual, terms.Whole(0)));
  }
  if (HasCells(values->type) && named->type == Type::kBoolean) {
    values = terms.Call("yes or no", {Type::kText, values->name}, {AsCells(binding, values)},
                        SpellTruths);
  }
  Term result =
      As(binding, named->type == Type::kText ? AsEngineText(binding, values) : values, named->type);
  if (named->type == Type::kNumber && values->is_literal && result->is_constant() &&
      !result->is_null()) {
    result = terms.Number(ReadNumber(Cell::Text(values->text()))->value);
  }
  const bool is_float = binding.dialect->is_named() && result->number_kind == NumberKind::kFloat;
  if (HasCells(values->type) && !HasCells(named->type) && !result->is_constant()) {
    if (values->is_constant()) TC_RETURN_IF_ERROR(Evaluate(result).status());
    Scalar guarded{
        *result, Scalar::Kind::kCall, "cast", {result}, [](Arguments cast) { return cast[0]; }};
    guarded.may_fail = true;
    result = terms.Make(std::move(guarded));
  }
  if (named->kind == NumberKind::kFloat) {
    result = AsFloats(terms, result);
  } else if (IsInteger(named->kind)) {
    TC_ASSIGN_OR_RETURN(result,
                        is_float ? RoundedToEven(binding, result) : Rounded(binding, result, 0));
  } else if (!numbers.empty() && named->type == Type::kNumber) {
    result = Rounded(binding, result, numbers.size() > 1 ? numbers[1] : 0);
  } else if (!numbers.empty()) {
    result = terms.Call("left", {Type::kText}, {result, terms.Whole(numbers[0])}, Left);
  }
  return binding.OfKind(result, named->kind);
}

Bound CastInDialect(Binding& binding, Term values, std::string_view type,
                    std::span<const int> numbers) {
  if (const TypeName* const named = FindType(type);
      named != nullptr && named->type == Type::kNumber && named->kind != NumberKind::kFloat) {
    binding.Rule(&Dialect::cast);
  }
  TC_ASSIGN_OR_RETURN(values, AsWrittenText(binding.terms, values));
  return (binding.dialect->cast != nullptr ? binding.dialect->cast : Cast)(binding, values, type,
                                                                           numbers);
}

Bound TryCast(Binding& binding, Term values, std::string_view type, std::span<const int> numbers) {
  const TypeName* const named = FindType(type);
  if (named == nullptr || named->type == Type::kText) {
    return CastInDialect(binding, values, type, numbers);
  }
  if (named->type == Type::kTime || named->type == Type::kInterval) {
    return binding.terms.place.Unsupported("try_cast to " + Quote(type));
  }
  // A column that has one type has it in the engine too, however it is spelt.
  const Type own = KnownTypeOf(binding, values);
  if (HasCells(values->type) && own != named->type && !(IsMoment(own) && IsMoment(named->type))) {
    values = binding.terms.Call(
        absl::StrCat("readable as ", type), {Type::kText, values->name}, {AsCells(binding, values)},
        [type = named->type](Arguments texts) { return OnlyReadable(texts[0], type); });
  }
  TC_ASSIGN_OR_RETURN(const Term result, CastInDialect(binding, values, type, numbers));
  Rational limit = PowerOfTwo(named->bits - 1);
  if (named->bits == 0) {
    if (named->type != Type::kNumber || named->kind == NumberKind::kFloat || !result->places) {
      return result;
    }
    constexpr int kUsualDigits = 18;
    limit = PowerOfTen((numbers.empty() ? kUsualDigits : numbers[0]) - *result->places);
  }
  const Value most = Fraction::Of(limit);
  TC_ASSIGN_OR_RETURN(const Term fitting,
                      binding.Expand(named->bits > 0 ? "CASE WHEN a >= -b AND a < b THEN a END"
                                                     : "CASE WHEN abs(a) < b THEN a END",
                                     {result, binding.terms.Constant(VectorOf({&most, 1}))}));
  return binding.OfKind(fitting, named->kind);
}

}  // namespace tablecheck
