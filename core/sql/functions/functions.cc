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

namespace tablecheck {
namespace {

// How many places PostgreSQL writes a function's numbers with.
enum class Places : uint8_t { kUnknown, kNone, kOfArguments, kSecondArgument };

// A function that is its kernel, and is null wherever an argument is.
struct Plain {
  Type type;
  absl::StatusOr<Vector> (*kernel)(Arguments);
  Places places = Places::kNone;
};

struct Entry {
  std::string_view names;
  // A letter for each: n for a number, w a whole one, t text, and x anything, as it is. A capital
  // can be left out, and + allows more like the last.
  std::string_view parameters;
  std::variant<Plain, Bound (*)(FunctionCall&)> binder;
};

using enum Type;

constexpr auto kFunctions = std::to_array<Entry>({
    {"+ -", "xX", BindSum},
    {"*", "xx", BindProduct},
    {"/", "xx", BindQuotient},
    {"% mod", "nn", Plain{kNumber, Remainder, Places::kOfArguments}},
    {"^ power pow", "nw", Plain{kNumber, Power, Places::kUnknown}},
    {"div", "nn", BindWholeQuotient},
    {"abs", "n", BindAbs},
    {"sign", "n", Plain{kNumber, Sign}},
    {"round", "nW", Plain{kNumber, RoundHalfUp, Places::kSecondArgument}},
    {"trunc", "nW", Plain{kNumber, RoundDown, Places::kSecondArgument}},
    {"floor", "n", Plain{kNumber, Floor}},
    {"ceil ceiling", "n", Plain{kNumber, Ceiling}},

    {"coalesce", "x+", BindCoalesce},
    {"nullif", "xx", BindNullIf},
    {"greatest least", "x+", BindExtreme},

    {"||", "tt", Plain{kText, Concatenated}},
    {"concat", "x+", BindConcat},
    {"concat_ws", "tx+", BindConcatWithSeparator},
    {"lower upper initcap", "t", BindCase},
    {"length char_length character_length", "t", Plain{kNumber, Length}},
    {"octet_length", "t", Plain{kNumber, OctetLength}},
    {"position strpos", "tt", Plain{kNumber, Position}},
    {"starts_with", "tt", Plain{kBoolean, StartsWith}},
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
    {"~ ~* regexp_like", "ttT", BindMatch},
    {"regexp_replace", "tttT", BindRegexReplace},

    {"now current_timestamp current_date localtimestamp localtime", "", BindClock},
    {"date", "x", BindDate},
    {"make_date", "www", Plain{kDate, MakeDate}},
    {"extract date_part", "tx", BindExtract},
    {"date_trunc", "txT", BindTruncate},
    {"age", "xX", BindAge},
    {"to_char", "xt", BindToChar},
    {"to_date", "tt", BindToMoment},
    {"to_timestamp", "xT", BindToMoment},
    {"timezone", "tx", BindTimeZone},
});

const Entry* Find(std::string_view name) {
  const Token token{Token::Kind::kWord, std::string(name)};
  const auto* const entry = std::ranges::find_if(
      kFunctions, [&](const Entry& each) { return token.IsOneOf(each.names); });
  return entry == kFunctions.end() ? nullptr : entry;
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
    if (letter == 't') argument = AsCells(call.binding, argument);
  }
  return absl::OkStatus();
}

std::optional<int> PlacesOf(Places rule, std::span<const Term> arguments) {
  if (rule == Places::kUnknown) return std::nullopt;
  if (rule == Places::kNone || arguments.size() < 2) return 0;
  const Term second = arguments[1];
  if (rule == Places::kOfArguments) {
    return arguments[0]->places && second->places ? std::max(arguments[0]->places, second->places)
                                                  : std::nullopt;
  }
  if (!second->is_constant()) return std::nullopt;
  return std::clamp<int64_t>(Row{{&second->constant, 1}}.whole(0), 0, kMaxExponent);
}

}  // namespace

bool IsFunction(std::string_view name) { return Find(name) != nullptr; }

Bound BindFunction(Binding& binding, std::string_view name, std::vector<Term> arguments) {
  const Entry* const entry = Find(name);
  if (entry == nullptr) return binding.terms.place.Unsupported("the function " + Quote(name));
  FunctionCall call{binding, binding.terms, name, std::move(arguments)};
  TC_RETURN_IF_ERROR(Convert(entry->parameters, call));
  const auto* const plain = std::get_if<Plain>(&entry->binder);
  if (plain == nullptr) return std::get<1>(entry->binder)(call);
  Scalar scalar{{plain->type, "", PlacesOf(plain->places, call.arguments)},
                Scalar::Kind::kCall,
                std::string(entry->names),
                call.arguments,
                plain->kernel};
  scalar.may_fail =
      plain->kernel == Remainder || plain->kernel == Substring || plain->kernel == MakeDate;
  return binding.terms.Make(std::move(scalar));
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
