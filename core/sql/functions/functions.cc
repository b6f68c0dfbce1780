#include "core/sql/functions/functions.h"

#include <algorithm>
#include <array>
#include <variant>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/base/text.h"
#include "core/engine/functions/arithmetic.h"
#include "core/engine/functions/rows.h"
#include "core/engine/functions/texts.h"
#include "core/engine/functions/times.h"
#include "core/sql/terms/conversions.h"
#include "core/sql/terms/stored_text.h"

namespace tablecheck {
namespace {

using Places = FunctionEntry::Places;
using Plain = FunctionEntry::Plain;

using enum Type;
constexpr auto kFunctions = std::to_array<FunctionEntry>({
    {"+ -", "xX", BindSum},
    {"*", "xx", BindProduct},
    {"/", "xx", BindQuotient, Gives::kOwn},
    {"% mod", "nn", Plain{kNumber, Remainder, Places::kOfArguments}},
    {"div", "nn", BindWholeQuotient, Gives::kDecimal},
    {"abs", "n", BindAbs},
    {"sign", "n", Plain{kNumber, Sign}, Gives::kFloatUnlessDecimal},
    {"round", "n", BindRound, Gives::kFloatUnlessDecimal},
    {"round", "nw", BindRound, Gives::kDecimal},
    {"trunc", "n", Plain{kNumber, RoundDown}, Gives::kFloatUnlessDecimal},
    {"trunc", "nw", Plain{kNumber, RoundDown, Places::kSecondArgument}, Gives::kDecimal},
    {"floor", "n", Plain{kNumber, Floor}, Gives::kFloatUnlessDecimal},
    {"ceil ceiling", "n", Plain{kNumber, Ceiling}, Gives::kFloatUnlessDecimal},
    {"^ ** power pow", "nn", BindElementary, Gives::kFloatUnlessDecimal},
    {"sqrt ln exp", "n", BindElementary, Gives::kFloatUnlessDecimal},
    {"log", "nn", BindElementary, Gives::kDecimal},
    {"log log10", "n", "log(10, a)", Gives::kFloatUnlessDecimal},
    {"log2", "n", "log(2, a)", Gives::kFloat},

    {"coalesce", "x+", BindCoalesce},
    {"ifnull", "xx", BindCoalesce},
    {"nullif", "xx", BindNullIf, Gives::kOwn},
    {"greatest least", "x+", BindExtreme},

    {"||", "tt", Plain{kText, Concatenated}},
    {"concat", "x+", BindConcat},
    {"concat_ws", "tx+", BindConcatWithSeparator},
    {"lower upper initcap", "t", BindCase},
    {"length char_length character_length len", "t", Plain{kNumber, Length}},
    {"octet_length strlen", "t", Plain{kNumber, OctetLength}},
    {"ascii", "t", Plain{kNumber, FirstCodePoint}},
    {"position strpos instr", "tt", Plain{kNumber, Position}},
    {"contains", "tt", "strpos(a, b) > 0"},
    {"starts_with", "tt", Plain{kBoolean, StartsWith}},
    {"ends_with", "tt", "right(a, length(b)) = b"},
    {"substr", "twW", Plain{kText, Substring}},
    {"substring", "txX", BindSubstring},
    {"left", "tw", Plain{kText, Left}},
    {"right", "tw", Plain{kText, Right}},
    {"trim btrim", "tT", Plain{kText, Trim}},
    {"ltrim", "tT", Plain{kText, TrimLeft}},
    {"rtrim", "tT", Plain{kText, TrimRight}},
    {"lpad", "twT", Plain{kText, PadLeft}},
    {"rpad", "twT", Plain{kText, PadRight}},
    {"replace", "ttt", Plain{kText, Replace}},
    {"translate", "ttt", Plain{kText, Translate}},
    {"split_part", "ttw", Plain{kText, SplitPart}},
    {"repeat", "tw", Plain{kText, Repeat}},
    {"reverse", "t", Plain{kText, Reverse}},
    {"like ilike", "ttT", BindLike},
    {"similar", "ttT", BindWholeMatch},
    {"glob", "tt", BindWholeMatch},
    {"~ ~* regexp_like", "ttT", BindMatch},
    {"regexp_replace", "tttT", BindRegexReplace},
    {"regexp_extract", "ttW", BindRegexExtract},

    {"now current_timestamp current_date localtimestamp localtime", "", BindClock},
    {"date", "x", BindDate},
    {"make_date", "www", Plain{kDate, MakeDate}},
    {"extract", "tx", BindExtract, Gives::kDecimal},
    {"date_part", "tx", BindExtract, Gives::kFloat},
    {"year", "x", "extract(year FROM a)"},
    {"quarter", "x", "extract(quarter FROM a)"},
    {"month", "x", "extract(month FROM a)"},
    {"week weekofyear", "x", "extract(week FROM a)"},
    {"day dayofmonth", "x", "extract(day FROM a)"},
    {"dayofweek weekday", "x", "extract(dow FROM a)"},
    {"isodow", "x", "extract(isodow FROM a)"},
    {"dayofyear", "x", "extract(doy FROM a)"},
    {"hour", "x", "extract(hour FROM a)"},
    {"minute", "x", "extract(minute FROM a)"},
    {"second", "x", "trunc(extract(second FROM a))"},
    {"epoch", "x", "extract(epoch FROM a)", Gives::kFloat},
    {"julianday", "x", "extract(epoch FROM a) / 86400 + 2440587.5", Gives::kFloat},
    {"dayname", "x", "to_char(a, 'FMDay')"},
    {"monthname", "x", "to_char(a, 'FMMonth')"},
    {"last_day", "x", "(date_trunc('month', a::date) + INTERVAL '1 month')::date - 1"},
    {"date_trunc", "txT", BindTruncate},
    {"date_bin", "xxx", BindBin},
    {"time_bucket", "xxX", BindBin},
    {"date_add", "xx", "a + b"},
    {"date_diff datediff", "txx", BindDateDifference},
    {"age", "xX", BindAge},
    {"to_char", "xt", BindToChar},
    {"to_date", "tt", BindToMoment},
    {"to_timestamp", "xT", BindToMoment},
    {"strftime", "xx", BindStrftime},
    {"strptime", "tt", BindStrptime},
    {"timezone", "tx", BindTimeZone},
});

bool Takes(const FunctionEntry& entry, size_t count) {
  return std::cmp_greater_equal(count,
                                std::ranges::count_if(entry.parameters, absl::ascii_islower)) &&
         (count <= entry.parameters.size() || entry.parameters.ends_with('+'));
}

// With no `count`, it may take any number of arguments.
const FunctionEntry* FindIn(std::span<const FunctionEntry> entries, std::string_view name,
                            std::optional<size_t> count) {
  const auto found = std::ranges::find_if(entries, [&](const FunctionEntry& each) {
    return IsOneOf(name, each.names) && (!count || Takes(each, *count));
  });
  return found != entries.end() ? &*found : nullptr;
}

// Its own, or else a common one. It takes that many arguments if any does.
const FunctionEntry* Find(const Dialect& dialect, std::string_view name, size_t count) {
  for (const std::optional<size_t> wanted : {std::optional(count), std::optional<size_t>()}) {
    for (const auto entries :
         {dialect.functions != nullptr ? dialect.functions() : std::span<const FunctionEntry>(),
          CommonFunctions()}) {
      if (const FunctionEntry* const entry = FindIn(entries, name, wanted)) return entry;
    }
  }
  return nullptr;
}

absl::Status Convert(std::string_view parameters, FunctionCall& call) {
  const bool takes_more = absl::ConsumeSuffix(&parameters, "+");
  const size_t least = std::ranges::count_if(parameters, absl::ascii_islower);
  const size_t count = call.arguments.size();
  if (count < least || (count > parameters.size() && !takes_more)) {
    const std::string most =
        least < parameters.size() ? absl::StrCat(" or ", parameters.size()) : "";
    return call.terms.place.Refuse(
        kUnsupportedSql,
        absl::StrCat(call.name, " takes ", least, takes_more ? " or more" : most,
                     parameters.size() == 1 && !takes_more ? " argument" : " arguments"));
  }
  for (size_t i = 0; i < count; ++i) {
    Term& argument = call.arguments[i];
    const char letter = absl::ascii_tolower(parameters[std::min(i, parameters.size() - 1)]);
    if (letter == 'n') argument = As(call.binding, argument, kNumber);
    if (letter == 'w') argument = AsWhole(call.binding, argument);
    if (letter == 't') argument = AsEngineText(call.binding, argument);
  }
  return absl::OkStatus();
}

std::optional<int> PlacesOf(Places rule, std::span<const Term> arguments) {
  if (rule == Places::kNone || arguments.size() < 2) return 0;
  const Term second = arguments[1];
  if (rule == Places::kOfArguments) {
    return arguments[0]->places && second->places ? std::max(arguments[0]->places, second->places)
                                                  : std::nullopt;
  }
  if (!second->is_constant()) return std::nullopt;
  return std::clamp<int64_t>(Row{{&second->constant, 1}}.whole(0), 0, kMaxExponent);
}

Bound Apply(const FunctionEntry& entry, FunctionCall& call) {
  if (const auto* const sql = std::get_if<const char*>(&entry.binder)) {
    return call.binding.Expand(*sql, call.arguments);
  }
  const auto* const plain = std::get_if<Plain>(&entry.binder);
  if (plain == nullptr) return std::get<1>(entry.binder)(call);
  Scalar scalar{{plain->type, "", PlacesOf(plain->places, call.arguments)},
                Scalar::Kind::kCall,
                std::string(entry.names),
                call.arguments,
                plain->kernel};
  scalar.may_fail =
      plain->kernel == Remainder || plain->kernel == Substring || plain->kernel == MakeDate;
  return call.terms.Make(std::move(scalar));
}

Bound BindEntry(Binding& binding, const FunctionEntry* entry, std::string_view name,
                std::vector<Term> arguments) {
  if (entry == nullptr) return binding.terms.place.Unsupported("the function " + Quote(name));
  FunctionCall call{binding, binding.terms, name, std::move(arguments)};
  TC_RETURN_IF_ERROR(Convert(entry->parameters, call));
  TC_ASSIGN_OR_RETURN(const Term result, Apply(*entry, call));
  NumberKind kind = WidestKind(call.arguments);
  switch (entry->gives) {
    case Gives::kOwn:
      return result;
    case Gives::kWidest:
      break;
    case Gives::kInteger:
      kind = NumberKind::kInteger;
      break;
    case Gives::kDecimal:
      kind = NumberKind::kDecimal;
      break;
    case Gives::kFloat:
      kind = NumberKind::kFloat;
      break;
    case Gives::kFloatUnlessDecimal:
      if (kind != NumberKind::kDecimal || binding.dialect->has_dynamic_types) {
        kind = NumberKind::kFloat;
      }
  }
  return binding.OfKind(result, kind);
}

}  // namespace

std::span<const FunctionEntry> CommonFunctions() { return kFunctions; }

bool IsFunction(const Dialect& dialect, std::string_view name) {
  return Find(dialect, name, 0) != nullptr;
}

NumberKind WidestKind(std::span<const Term> values) {
  NumberKind widest = NumberKind::kInteger;
  for (const Term value : values) {
    if (value->type == kNumber) widest = std::max(widest, value->number_kind);
  }
  return widest;
}

Bound BindFunction(Binding& binding, std::string_view name, std::vector<Term> arguments) {
  const FunctionEntry* const entry = Find(Dialect::Usual(), name, arguments.size());
  return BindEntry(binding, entry, name, std::move(arguments));
}

Bound BindFunctionInDialect(Binding& binding, std::string_view name, std::vector<Term> arguments) {
  const FunctionEntry* const entry = Find(*binding.dialect, name, arguments.size());
  TC_RETURN_IF_ERROR(CheckTextsOfCall(name, arguments));
  binding.OfferDialects(
      [&](const Dialect& other) { return Find(other, name, arguments.size()) != entry; });
  return BindEntry(binding, entry, name, std::move(arguments));
}

absl::StatusOr<std::string_view> FunctionCall::FixedText(size_t argument) const {
  if (argument >= arguments.size()) return "";
  const Term text = arguments[argument];
  if (text->is_constant() && !text->is_null()) return text->text();
  return terms.place.Unsupported(
      absl::StrCat(name, " with anything but fixed text for argument ", argument + 1));
}

absl::Status FunctionCall::WrongTypes() const {
  const auto add = [](std::string* out, Term term) { *out += PluralOf(term->type); };
  return terms.place.Refuse(kWrongType, absl::StrCat(name, " is not supported for ",
                                                     absl::StrJoin(arguments, " and ", add)));
}

}  // namespace tablecheck
