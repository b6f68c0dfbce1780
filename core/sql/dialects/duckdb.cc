// DuckDB 2.0, with its default settings.
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/sql/dialects/dialect.h"
#include "core/sql/functions/functions.h"
#include "core/sql/terms/conversions.h"
#include "core/values/calendar.h"

namespace tablecheck {
namespace {

Bound CastAsDuckDb(Binding& binding, Term values, std::string_view type,
                   std::span<const int> numbers) {
  constexpr std::array kUsualDecimal = {18, 3};
  if (IsOneOf(type, "decimal numeric dec") && numbers.empty()) numbers = kUsualDecimal;
  if (IsOneOf(type, "text varchar string char character bpchar")) {
    return Cast(binding, values, "text", {});
  }
  return Cast(binding, values, type, numbers);
}

// Only a quotient of two integers is cut.
Bound BindDoubleSlash(FunctionCall& call) {
  const NumberKind kind = WidestKind(call.arguments);
  const Term quotient = QuotientOfKind(call.binding, call.arguments[0], call.arguments[1], kind);
  return call.binding.OfKind(quotient, IsInteger(kind) ? kind : NumberKind::kFloat);
}

Bound BindCapitals(FunctionCall& call) {
  TC_ASSIGN_OR_RETURN(const Term capitals, BindCase(call));
  return call.binding.Expand("replace(a, 'ß', 'ẞ')", {capitals});
}

Bound BindDatePart(FunctionCall& call) {
  TC_ASSIGN_OR_RETURN(const std::string_view field, call.FixedText(0));
  if (IsOneOf(field, "dayofweek weekday")) call.arguments[0] = call.terms.Text("dow");
  if (IsOneOf(field, "dayofyear")) call.arguments[0] = call.terms.Text("doy");
  TC_ASSIGN_OR_RETURN(Term part, BindExtract(call));
  if (FieldNamed(field) == Field::kEpoch) return call.binding.OfKind(part, NumberKind::kFloat);
  return call.binding.OfKind(Truncated(call.terms, part), NumberKind::kBigInteger);
}

// Its centuries start with the years that end in 00.
Bound BindTruncateOfDuckDb(FunctionCall& call) {
  TC_ASSIGN_OR_RETURN(const std::string_view field, call.FixedText(0));
  if (FieldNamed(field) != Field::kCentury) return BindTruncate(call);
  return call.binding.Expand("make_date(div(year(b), 100) * 100, 1, 1)::timestamp", call.arguments);
}

Bound BindFloorOfDuckDb(FunctionCall& call) {
  TC_ASSIGN_OR_RETURN(const Term whole, BindFunction(call.binding, call.name, call.arguments));
  return call.binding.OfKind(whole, IsInteger(WidestKind(call.arguments))
                                        ? NumberKind::kFloat
                                        : WidestKind(call.arguments));
}

// A decimal gains no places.
Bound BindRoundOfDuckDb(FunctionCall& call) {
  TC_ASSIGN_OR_RETURN(const Term rounded, BindRound(call));
  const Term numbers = call.arguments[0];
  return numbers->places && numbers->places < rounded->places ? numbers : rounded;
}

Bound BindFullMatch(FunctionCall& call) {
  TC_ASSIGN_OR_RETURN(const std::string_view pattern, call.FixedText(1));
  call.arguments[1] = call.terms.Text(absl::StrCat("^(?:", pattern, ")$"));
  return BindMatch(call);
}

Bound BindTrimOfAllSpaces(FunctionCall& call) {
  call.arguments.push_back(
      call.terms.Text(" \u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009"
                      "\u200A\u202F\u205F\u3000"));
  return BindFunction(call.binding, call.name, call.arguments);
}

Bound BindStrftimeOfDuckDb(FunctionCall& call) { return BindStrftimeWith(call, "%E6f"); }

std::span<const FunctionEntry> DuckDbFunctions() {
  using enum Gives;
  static constexpr auto kEntries = std::to_array<FunctionEntry>({
      {"// divide", "nn", BindDoubleSlash, kOwn},
      {"round", "nW", BindRoundOfDuckDb, kWidest},
      {"trunc", "n", "trunc(a)", kWidest},
      {"floor ceil ceiling", "n", BindFloorOfDuckDb, kOwn},
      {"sign", "n", "sign(a)", kInteger},
      {"upper", "t", BindCapitals},
      {"substr substring", "twW", BindSubstringFromEitherEnd},
      {"subscript", "tw",
       "CASE WHEN b = 0 THEN '' ELSE substr(a, CASE WHEN b < 0 THEN length(a) + 1 + b ELSE b END, "
       "1) END"},
      {"slice", "tww",
       "substr(left(a, CASE WHEN c < 0 THEN greatest(length(a) + 1 + c, 0) ELSE c END), CASE WHEN "
       "b < 0 THEN length(a) + 1 + b ELSE b END)"},
      {"trim ltrim rtrim", "t", BindTrimOfAllSpaces},
      {"split_part", "ttw",
       "CASE WHEN c = 0 AND a || b IS NOT NULL THEN '' WHEN b = '' THEN substr(a, CASE WHEN c < 0 "
       "THEN length(a) + 1 + c ELSE c END, 1) ELSE split_part(a, b, c) END"},
      {"regexp_matches", "ttT", BindMatch},
      {"similar regexp_full_match", "tt", BindFullMatch},
      {"extract date_part datepart", "tx", BindDatePart, kOwn},
      {"date_trunc datetrunc", "tx", BindTruncateOfDuckDb},
      {"strftime", "xx", BindStrftimeOfDuckDb},
      {"today", "", "current_date"},
  });
  return kEntries;
}

}  // namespace

const Dialect& DuckDbDialect() {
  static constexpr Dialect kDuckDb{
      .name = "duckdb",
      .has_lists = true,
      .aliases_hide_outer_columns = true,
      .aliases_hide_ungrouped_columns = true,
      .nulls = Dialect::NullOrder::kLast,
      .recursion_keeps_first_types = true,
      .booleans_are_numbers = true,
      .slopes_may_be_nan = true,
      .quantiles_keep_places = true,
      .decimal_cells = NumberKind::kFloat,
      .exponent_literals = NumberKind::kFloat,
      .quotients = NumberKind::kFloat,
      .float_ties = Dialect::FloatTies::kAsScaled,
      .least_float_places = 1,
      .has_own_intervals = true,
      .has_regexes_of_re2 = true,
      .like_escape = "",
      .letters = Letters::kAll,
      .cast = CastAsDuckDb,
      .functions = DuckDbFunctions,
  };
  return kDuckDb;
}

}  // namespace tablecheck
