// SQLite 3.40 and later, with its functions of mathematics.
#include <array>

#include "absl/strings/match.h"
#include "core/engine/functions/casts.h"
#include "core/engine/functions/date_texts.h"
#include "core/sql/dialects/dialect.h"
#include "core/sql/functions/functions.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck {
namespace {

// Any name is a type, and its letters tell which.
Bound CastAsSqlite(Binding& binding, Term values, std::string_view type,
                   std::span<const int> /*numbers*/) {
  Terms& terms = binding.terms;
  const auto has = [&](auto... parts) { return (absl::StrContains(type, parts) || ...); };
  if (has("int")) {
    const Term whole = values->type == Type::kText
                           ? terms.Call("leading digits", {Type::kNumber, "", 0}, {values},
                                        [](Arguments texts) {
                                          return ToLeadingNumbers(texts[0], /*are_whole=*/true);
                                        })
                           : Truncated(terms, As(binding, values, Type::kNumber));
    return terms.Marked(whole, NumberKind::kBigInteger, /*has_affinity=*/true);
  }
  if (has("char", "clob", "text")) {
    return terms.Marked(As(binding, AsEngineText(binding, values), Type::kText),
                        NumberKind::kDecimal, /*has_affinity=*/true);
  }
  if (has("blob")) return terms.place.Unsupported("the type blob");
  Term numbers = As(binding, values, Type::kNumber);
  if (has("real", "floa", "doub")) {
    return terms.Marked(AsFloats(terms, numbers), NumberKind::kFloat, /*has_affinity=*/true);
  }
  // Text such as 3.0 becomes an integer.
  const bool is_either = values->type == Type::kText && !IsInteger(numbers->number_kind);
  return terms.Marked(numbers, is_either ? NumberKind::kEither : numbers->number_kind,
                      /*has_affinity=*/true);
}

// Its arguments from `first` on are a time value and its modifiers.
Bound ModifiedDates(FunctionCall& call, size_t first) {
  Binding& binding = call.binding;
  std::vector<Term> arguments(call.arguments.begin() + static_cast<ptrdiff_t>(first),
                              call.arguments.end());
  if (arguments.empty()) arguments.push_back(call.terms.Text("now"));
  for (Term& argument : arguments) {
    if (argument->type != Type::kNumber || &argument != arguments.data()) {
      argument = AsCells(binding, argument);
    }
  }
  Term& time = arguments[0];
  if (time->is_constant() && time->type == Type::kText &&
      absl::EqualsIgnoreCase(time->text(), "now")) {
    TC_ASSIGN_OR_RETURN(
        time, binding.Expand("to_char(now() AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.MS')", {}));
  }
  Scalar dates{{Type::kTimestamp, time->name},
               Scalar::Kind::kCall,
               "modified dates",
               arguments,
               ModifyDates};
  dates.may_fail = true;
  return call.terms.Make(std::move(dates));
}

Bound BindDateText(FunctionCall& call) {
  const bool has_format = call.name == "strftime";
  std::string_view format = "%Y-%m-%d %H:%M:%S";
  if (IsOneOf(call.name, "date current_date")) format = "%Y-%m-%d";
  if (IsOneOf(call.name, "time current_time")) format = "%H:%M:%S";
  if (has_format) {
    TC_ASSIGN_OR_RETURN(format, call.FixedText(0));
  }
  TC_ASSIGN_OR_RETURN(const Term dates, ModifiedDates(call, has_format ? 1 : 0));
  TC_ASSIGN_OR_RETURN(const Term texts, PrintedByFormat(call.terms, dates, format, "%E3S"));
  // As a number, such text is its first digits.
  const bool has_point =
      absl::StrContains(format, "%f") || format.find_first_of(".eE") != std::string_view::npos;
  return call.terms.Marked(texts, has_point ? NumberKind::kDecimal : NumberKind::kBigInteger);
}

Bound BindDateNumber(FunctionCall& call) {
  TC_ASSIGN_OR_RETURN(const Term dates, ModifiedDates(call, 0));
  return call.binding.Expand(call.name == "julianday" ? "a / 86400 + 2440587.5" : "floor(a)",
                             {call.terms.Retyped(dates, Type::kNumber)});
}

// Unlike greatest and least, they are null if any argument is.
Bound BindExtremeOfAll(FunctionCall& call) {
  std::vector<Term> are_known;
  are_known.reserve(call.arguments.size());
  for (const Term argument : call.arguments) {
    are_known.push_back(call.terms.Not(call.terms.IsNull(argument)));
  }
  TC_ASSIGN_OR_RETURN(
      const Term extreme,
      BindFunction(call.binding, call.name == "max" ? "greatest" : "least", call.arguments));
  return call.binding.OfKind(call.terms.OnlyWhere(call.terms.And(are_known), extreme),
                             extreme->number_kind);
}

Bound BindRoundOfSqlite(FunctionCall& call) {
  if (call.arguments.size() > 1) {
    TC_ASSIGN_OR_RETURN(
        const Term places,
        call.binding.Expand("CASE WHEN b < 0 THEN 0 ELSE trunc(b) END", call.arguments));
    call.arguments[1] = AsWhole(call.binding, places);
  }
  call.arguments[0] = call.binding.OfKind(call.arguments[0], NumberKind::kFloat);
  return BindRound(call);
}

std::span<const FunctionEntry> SqliteFunctions() {
  using enum Gives;
  static constexpr auto kEntries = std::to_array<FunctionEntry>({
      {"%", "nn", "trunc(a) % nullif(trunc(b), 0)", kWidest},
      {"mod", "nn", "a % nullif(b, 0)", kFloat},
      {"round", "nN", BindRoundOfSqlite, kFloat},
      {"floor", "n", "floor(a)", kWidest},
      {"ceil ceiling", "n", "ceil(a)", kWidest},
      {"trunc", "n", "trunc(a)", kWidest},
      {"sign", "n", "sign(a)", kInteger},
      {"sqrt", "n", "CASE WHEN a >= 0 THEN sqrt(a) END", kFloat},
      {"ln", "n", "CASE WHEN a > 0 THEN ln(a) END", kFloat},
      {"log log10", "n", "CASE WHEN a > 0 THEN log(a) END", kFloat},
      {"log2", "n", "CASE WHEN a > 0 THEN log(2, a) END", kFloat},
      {"log", "nn", "CASE WHEN a > 1 AND b > 0 THEN log(a, b) END", kFloat},
      {"power pow", "nn", "CASE WHEN a >= 0 OR b = trunc(b) THEN power(a, b) END", kFloat},
      {"min max", "xx+", BindExtremeOfAll, kOwn},
      {"substr substring", "twW", BindSubstringFromEitherEnd},
      {"unicode", "t", "ascii(nullif(a, ''))", kInteger},
      {"date time datetime", "X+", BindDateText, kOwn},
      {"current_date current_time current_timestamp", "", BindDateText, kOwn},
      {"strftime", "tX+", BindDateText, kOwn},
      {"julianday", "X+", BindDateNumber, kFloat},
      {"unixepoch", "X+", BindDateNumber, kInteger},
  });
  return kEntries;
}

}  // namespace

const Dialect& SqliteDialect() {
  static constexpr Dialect kSqlite{
      .name = "sqlite",
      .has_flat_grammar = true,
      .brackets_quote_names = true,
      .quoted_names_may_be_text = true,
      .has_lateral_aliases = false,
      .aliases_hide_outer_columns = true,
      .columns_follow_extremes = true,
      .nulls = Dialect::NullOrder::kSmallest,
      .subqueries_give_first_row = true,
      .negative_limits_keep_all = true,
      .divides_integers_whole = true,
      .divides_by_zero_to_null = true,
      .booleans_are_numbers = true,
      .decimals = NumberKind::kEither,
      .decimal_cells = NumberKind::kFloat,
      .decimal_literals = NumberKind::kFloat,
      .exponent_literals = NumberKind::kFloat,
      .quotients = NumberKind::kFloat,
      .least_float_places = 1,
      .has_dynamic_types = true,
      .like_ignores_case = true,
      .like_escape = "",
      .letters = Letters::kAscii,
      .cast = CastAsSqlite,
      .functions = SqliteFunctions,
  };
  return kSqlite;
}

}  // namespace tablecheck
