// The functions that write or read text by a pattern.
#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/text.h"
#include "core/engine/functions/date_texts.h"
#include "core/engine/functions/rows.h"
#include "core/engine/functions/times.h"
#include "core/sql/functions/functions.h"
#include "core/sql/terms/conversions.h"
#include "core/values/date_pattern.h"
#include "core/values/number_pattern.h"

namespace tablecheck {
namespace {

template <typename Pattern>
absl::StatusOr<Pattern> PatternOf(const FunctionCall& call) {
  TC_ASSIGN_OR_RETURN(const std::string_view text, call.FixedText(1));
  absl::StatusOr<Pattern> pattern = Pattern::Parse(text);
  TC_RETURN_IF_ERROR(call.terms.place.Locate(pattern.status()));
  return pattern;
}

Bound NumbersToChar(FunctionCall& call) {
  TC_ASSIGN_OR_RETURN(const NumberPattern pattern, PatternOf<NumberPattern>(call));
  const Term rounded =
      Rounded(call.binding, As(call.binding, call.arguments[0], Type::kNumber), pattern.places());
  const auto print = [pattern](Row row, std::string& out) {
    return pattern.Print(row.number(0).dividend, out);
  };
  Scalar texts{{Type::kText},
               Scalar::Kind::kCall,
               absl::StrCat("to_char ", call.arguments[1]->text()),
               {rounded},
               [print](Arguments numbers) { return MapToText(numbers, print); }};
  texts.may_fail = true;
  return call.terms.Make(std::move(texts));
}

// Abseil's format for one like C's, which may have only the fields in `letters`.
absl::StatusOr<std::string> FormatFor(std::string_view format, std::string_view letters,
                                      std::string_view fraction, const Place& place) {
  std::string own;
  for (std::string_view rest = format; !rest.empty();) {
    const std::string_view field =
        rest.substr(0, rest[0] != '%' ? 1 : (rest.starts_with("%-") ? 3 : 2));
    rest.remove_prefix(field.size());
    const bool is_known =
        field.size() == 3
            ? absl::StrContains(letters, '-') && absl::StrContains("dmHIMSj", field[2])
            : field.size() == 2 && field[1] != '-' && absl::StrContains(letters, field[1]);
    if (field == "%f" && !fraction.empty()) {
      own += fraction;
    } else if (field[0] != '%' ? field[0] != '\0' : is_known) {
      own += field == "%Y" ? "%E4Y" : field;
    } else {
      return place.Unsupported(absl::StrCat(Quote(field), " in the format ", Quote(format)));
    }
  }
  return own;
}

}  // namespace

Bound BindToChar(FunctionCall& call) {
  Term values = call.arguments[0];
  TC_ASSIGN_OR_RETURN(const std::string_view text, call.FixedText(1));
  if (values->type == Type::kNumber || (IsUntyped(values) && NumberPattern::Parse(text).ok())) {
    return NumbersToChar(call);
  }
  if (!HasCells(values->type) && !IsTemporal(values->type)) return call.WrongTypes();
  TC_ASSIGN_OR_RETURN(const DatePattern pattern, PatternOf<DatePattern>(call));
  TC_ASSIGN_OR_RETURN(values, AsClock(call.binding, values, !pattern.has_date()));
  return call.terms.Call(absl::StrCat("to_char ", text), {Type::kText}, {values},
                         [pattern](Arguments clocks) { return PrintByPattern(clocks, pattern); });
}

Bound BindToMoment(FunctionCall& call) {
  auto& [binding, terms, name, arguments] = call;
  if (arguments.size() == 1) {
    TC_ASSIGN_OR_RETURN(const Term seconds, binding.Expand("round(a, 6)", arguments));
    return terms.Call("from seconds", {Type::kInstant}, {seconds},
                      [](Arguments numbers) { return FromSeconds(numbers, Type::kInstant); });
  }
  TC_ASSIGN_OR_RETURN(const DatePattern pattern, PatternOf<DatePattern>(call));
  if (!pattern.is_scannable()) {
    return terms.place.Unsupported("reading weeks, quarters or days of the year");
  }
  const Term texts = AsCells(binding, arguments[0]);
  Scalar clocks{{Type::kTimestamp, texts->name},
                Scalar::Kind::kCall,
                absl::StrCat("to_date ", arguments[1]->text()),
                {texts},
                [pattern](Arguments cells) { return ScanByPattern(cells, pattern); }};
  clocks.may_fail = true;
  return As(binding, terms.Make(std::move(clocks)),
            name == "to_date" ? Type::kDate : Type::kInstant);
}

Bound PrintedByFormat(Terms& terms, Term clocks, std::string_view format,
                      std::string_view fraction) {
  TC_ASSIGN_OR_RETURN(const std::string own,
                      FormatFor(format, "%-aAbBdeFGHIjmMpRsSTuUVwWyY", fraction, terms.place));
  return terms.Call("strftime " + own, {Type::kText}, {clocks},
                    [own](Arguments values) { return PrintByFormat(values, own); });
}

// The format may come first or last.
Bound BindStrftimeWith(FunctionCall& call, std::string_view fraction) {
  const Term first = call.arguments[0];
  if (first->is_literal && absl::StrContains(first->text(), '%')) {
    std::swap(call.arguments[0], call.arguments[1]);
  }
  if (call.arguments[1]->type != Type::kText) return call.WrongTypes();
  TC_ASSIGN_OR_RETURN(const std::string_view format, call.FixedText(1));
  const Term moments = call.arguments[0];
  if (moments->is_literal && absl::EqualsIgnoreCase(moments->text(), "now")) {
    return call.terms.place.Unsupported("'now' as a date");
  }
  TC_ASSIGN_OR_RETURN(const Term clocks, AsClock(call.binding, moments, /*may_be_time=*/false));
  return PrintedByFormat(call.terms, clocks, format, fraction);
}

Bound BindStrftime(FunctionCall& call) { return BindStrftimeWith(call, ""); }

Bound BindStrptime(FunctionCall& call) {
  TC_ASSIGN_OR_RETURN(const std::string_view format, call.FixedText(1));
  if (!absl::StrContainsIgnoreCase(format, "%y")) {
    return call.terms.place.Unsupported("a format with no year");
  }
  const std::string plain = absl::StrReplaceAll(format, {{"%-", "%"}});
  TC_ASSIGN_OR_RETURN(const std::string own,
                      FormatFor(plain, "%bBdHImMpSyY", "%E*f", call.terms.place));
  const Term texts = call.arguments[0];
  Scalar clocks{{Type::kTimestamp, texts->name},
                Scalar::Kind::kCall,
                "strptime " + own,
                {texts},
                [own](Arguments cells) { return ScanByFormat(cells, own); }};
  clocks.may_fail = true;
  return call.terms.Make(std::move(clocks));
}

}  // namespace tablecheck
