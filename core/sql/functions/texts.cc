// The text functions that are more than a kernel.
#include "core/engine/functions/texts.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/engine/functions/patterns.h"
#include "core/sql/functions/functions.h"
#include "core/sql/terms/conditions.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck {
namespace {

Letters LettersOf(Binding& binding) {
  if (const std::optional<Letters> own = binding.dialect->letters) return *own;
  return binding.Varies(Variation::Kind::kAllLetters) ? Letters::kAll : Letters::kAscii;
}

Term WithCase(Binding& binding, std::string_view name, Term texts) {
  const Letters letters = LettersOf(binding);
  const auto change = name == "lower" ? Lower : (name == "upper" ? Upper : Capitalize);
  return binding.terms.Call(absl::StrCat(name, " ", letters), {Type::kText}, {texts},
                            [=](Arguments arguments) { return change(arguments, letters); });
}

// Unlike a cast to text, concat writes booleans as t and f.
Term AsPiece(Binding& binding, Term values) {
  Terms& terms = binding.terms;
  const Term text = As(binding, AsEngineText(binding, values), Type::kText);
  return values->type == Type::kBoolean && !binding.dialect->booleans_are_numbers
             ? terms.Call("left", {Type::kText}, {text, terms.Whole(1)}, Left)
             : text;
}

Term Joined(Terms& terms, std::vector<Term> pieces) {
  return terms.Call("||", {Type::kText}, std::move(pieces), Concatenated);
}

absl::StatusOr<RegexText> RegexOf(FunctionCall& call, std::string_view flags) {
  TC_ASSIGN_OR_RETURN(const std::string_view pattern, call.FixedText(1));
  if (call.binding.dialect->has_regexes_of_re2) {
    return RegexText{std::string(pattern), flags, /*is_of_re2=*/true};
  }
  const bool ignores_case = absl::StrContains(flags, 'i') || pattern.starts_with("(?i)");
  const bool takes_all =
      DependsOnLetters(pattern, ignores_case) && LettersOf(call.binding) == Letters::kAll;
  absl::StatusOr<std::string> regex =
      WithLetters(pattern, ignores_case, takes_all ? Letters::kAll : Letters::kAscii);
  TC_RETURN_IF_ERROR(call.terms.place.Locate(regex.status()));
  return RegexText{*std::move(regex), flags};
}

// The call's first argument, through a kernel that was made from the others.
Bound WithKernel(FunctionCall& call, Type type, absl::StatusOr<Kernel> kernel) {
  TC_RETURN_IF_ERROR(call.terms.place.Locate(kernel.status()));
  std::string label = absl::StrCat(call.name, " ", call.binding.dialect->name);
  for (const Term fixed : std::span(call.arguments).subspan(1)) {
    absl::StrAppend(&label, " ", fixed->id);
  }
  return call.terms.Call(label, {type}, {call.arguments[0]}, *std::move(kernel));
}

}  // namespace

Bound BindCase(FunctionCall& call) { return WithCase(call.binding, call.name, call.arguments[0]); }

Bound BindConcat(FunctionCall& call) {
  auto& [binding, terms, name, arguments] = call;
  for (Term& argument : arguments) {
    argument = terms.Coalesce({AsPiece(binding, argument), terms.Text("")});
  }
  return Joined(terms, arguments);
}

Bound BindConcatWithSeparator(FunctionCall& call) {
  auto& [binding, terms, name, arguments] = call;
  const Term separator = arguments[0];
  std::vector<Term> pieces;
  for (const Term argument : std::span(arguments).subspan(1)) {
    pieces.push_back(
        terms.Coalesce({Joined(terms, {separator, AsPiece(binding, argument)}), terms.Text("")}));
  }
  TC_ASSIGN_OR_RETURN(const Term length, BindFunction(binding, "length", {separator}));
  return BindFunction(binding, "substr",
                      {Joined(terms, pieces), Plus(terms, length, terms.Whole(1))});
}

Bound BindLike(FunctionCall& call) {
  auto& [binding, terms, name, arguments] = call;
  TC_RETURN_IF_ERROR(call.FixedText(2).status());
  const Term texts = arguments[0];
  arguments[1] = InFormOfCells(binding, arguments[1], texts, /*is_pattern=*/true);
  if (arguments.size() == 2 && binding.dialect->like_escape != "\\") {
    arguments.push_back(terms.Text(binding.dialect->like_escape));
  }
  const bool ignores_case = name == "ilike" || binding.Rule(&Dialect::like_ignores_case);
  if (ignores_case) {
    for (Term& argument : arguments) argument = WithCase(binding, "lower", argument);
  }
  const Term matches = terms.Call("like", {Type::kBoolean}, arguments, Like);
  if (ignores_case || texts->name.empty() || !arguments[1]->is_constant()) return matches;
  for (Term& argument : arguments) {
    argument = terms.Call("lower for a warning", {Type::kText}, {argument},
                          [](Arguments cells) { return Lower(cells, Letters::kAscii); });
  }
  const Term ignoring_case = terms.Call("like", {Type::kBoolean}, arguments, Like);
  Scalar doubted{
      {Type::kBoolean}, Scalar::Kind::kDoubted, "", {matches, ignoring_case, matches, texts}};
  doubted.doubts = std::make_shared<Doubts>(texts->name);
  return terms.Make(std::move(doubted));
}

Bound BindWholeMatch(FunctionCall& call) {
  const bool is_glob = call.name == "glob";
  if (is_glob) std::swap(call.arguments[0], call.arguments[1]);
  call.arguments[1] =
      InFormOfCells(call.binding, call.arguments[1], call.arguments[0], /*is_pattern=*/true);
  TC_ASSIGN_OR_RETURN(const std::string_view pattern, call.FixedText(1));
  TC_ASSIGN_OR_RETURN(const std::string_view escape,
                      call.arguments.size() > 2 ? call.FixedText(2) : "\\");
  const absl::StatusOr<std::string> regex =
      is_glob ? RegexOfGlob(pattern) : RegexOfSimilar(pattern, escape);
  TC_RETURN_IF_ERROR(call.terms.place.Locate(regex.status()));
  return WithKernel(call, Type::kBoolean, MatchingRegex({*regex, "", /*is_of_re2=*/true}));
}

Bound BindRegexExtract(FunctionCall& call) {
  call.arguments.resize(3, call.terms.Whole(0));
  const Term group = call.arguments[2];
  TC_ASSIGN_OR_RETURN(const std::string_view pattern, call.FixedText(1));
  if (!group->is_constant() || group->is_null()) {
    return call.terms.place.Unsupported("a group that is not a fixed number");
  }
  TC_ASSIGN_OR_RETURN(const Term found,
                      WithKernel(call, Type::kText,
                                 ExtractingRegex({std::string(pattern), "", /*is_of_re2=*/true},
                                                 group->constant.Get<int64_t>()[0])));
  return call.binding.Expand("CASE WHEN a IS NOT NULL THEN coalesce(b, '') END",
                             {call.arguments[0], found});
}

Bound BindSubstringFromEitherEnd(FunctionCall& call) {
  TC_ASSIGN_OR_RETURN(
      call.arguments[1],
      call.binding.Expand("CASE WHEN b < 0 THEN length(a) + 1 + b ELSE b END", call.arguments));
  return call.binding.Expand(
      call.arguments.size() == 2 ? "substr(a, b)" : "substr(a, b + least(c, 0), abs(c))",
      call.arguments);
}

Bound BindMatch(FunctionCall& call) {
  call.arguments[1] =
      InFormOfCells(call.binding, call.arguments[1], call.arguments[0], /*is_pattern=*/true);
  TC_ASSIGN_OR_RETURN(const std::string_view flags, call.name == "~*" ? "i" : call.FixedText(2));
  TC_ASSIGN_OR_RETURN(const RegexText regex, RegexOf(call, flags));
  return WithKernel(call, Type::kBoolean, MatchingRegex(regex));
}

Bound BindRegexReplace(FunctionCall& call) {
  TC_ASSIGN_OR_RETURN(const std::string_view replacement, call.FixedText(2));
  TC_ASSIGN_OR_RETURN(const std::string_view flags, call.FixedText(3));
  TC_ASSIGN_OR_RETURN(const RegexText regex, RegexOf(call, flags));
  return WithKernel(call, Type::kText, ReplacingRegex(regex, replacement));
}

Bound BindSubstring(FunctionCall& call) {
  const Term second = call.arguments[1];
  if (second->type != Type::kText || second->is_null()) {
    return BindFunction(call.binding, "substr", call.arguments);
  }
  if (call.arguments.size() > 2) return call.WrongTypes();
  TC_ASSIGN_OR_RETURN(const RegexText regex, RegexOf(call, ""));
  return WithKernel(call, Type::kText, ExtractingRegex(regex, std::nullopt));
}

}  // namespace tablecheck
