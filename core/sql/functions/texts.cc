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

Term WithCase(Binding& binding, std::string_view name, Term texts) {
  const Letters letters =
      binding.Varies(Variation::Kind::kAllLetters) ? Letters::kAll : Letters::kAscii;
  const auto change = name == "lower" ? Lower : (name == "upper" ? Upper : Capitalize);
  return binding.terms.Call(std::string(name), {Type::kText}, {texts},
                            [=](Arguments arguments) { return change(arguments, letters); });
}

// Unlike a cast to text, concat writes booleans as t and f.
Term AsPiece(Binding& binding, Term values) {
  Terms& terms = binding.terms;
  const Term text = As(binding, values, Type::kText);
  return values->type == Type::kBoolean
             ? terms.Call("left", {Type::kText}, {text, terms.Whole(1)}, Left)
             : text;
}

Term Joined(Terms& terms, std::vector<Term> pieces) {
  return terms.Call("||", {Type::kText}, std::move(pieces), Concatenated);
}

absl::StatusOr<std::string> RegexOf(FunctionCall& call, std::string_view flags) {
  TC_ASSIGN_OR_RETURN(const std::string_view pattern, call.FixedText(1));
  const bool ignores_case = absl::StrContains(flags, 'i') || pattern.starts_with("(?i)");
  const bool takes_all =
      DependsOnLetters(pattern, ignores_case) && call.binding.Varies(Variation::Kind::kAllLetters);
  absl::StatusOr<std::string> regex =
      WithLetters(pattern, ignores_case, takes_all ? Letters::kAll : Letters::kAscii);
  TC_RETURN_IF_ERROR(call.terms.place.Locate(regex.status()));
  return regex;
}

// The call's first argument, through a kernel that was made from the others.
Bound WithKernel(FunctionCall& call, Type type, absl::StatusOr<Kernel> kernel) {
  TC_RETURN_IF_ERROR(call.terms.place.Locate(kernel.status()));
  std::string label(call.name);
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
  if (name == "ilike") {
    for (Term& argument : arguments) argument = WithCase(binding, "lower", argument);
  }
  const Term matches = terms.Call("like", {Type::kBoolean}, arguments, Like);
  if (name == "ilike" || texts->name.empty() || !arguments[1]->is_constant()) return matches;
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

Bound BindMatch(FunctionCall& call) {
  call.arguments[1] =
      InFormOfCells(call.binding, call.arguments[1], call.arguments[0], /*is_pattern=*/true);
  TC_ASSIGN_OR_RETURN(const std::string_view flags, call.name == "~*" ? "i" : call.FixedText(2));
  TC_ASSIGN_OR_RETURN(const std::string pattern, RegexOf(call, flags));
  return WithKernel(call, Type::kBoolean, MatchingRegex(pattern, flags));
}

Bound BindRegexReplace(FunctionCall& call) {
  TC_ASSIGN_OR_RETURN(const std::string_view replacement, call.FixedText(2));
  TC_ASSIGN_OR_RETURN(const std::string_view flags, call.FixedText(3));
  TC_ASSIGN_OR_RETURN(const std::string pattern, RegexOf(call, flags));
  return WithKernel(call, Type::kText, ReplacingRegex(pattern, replacement, flags));
}

Bound BindSubstring(FunctionCall& call) {
  const Term second = call.arguments[1];
  if (second->type != Type::kText || second->is_null()) {
    return BindFunction(call.binding, "substr", call.arguments);
  }
  if (call.arguments.size() > 2) return call.WrongTypes();
  TC_ASSIGN_OR_RETURN(const std::string pattern, RegexOf(call, ""));
  return WithKernel(call, Type::kText, ExtractingRegex(pattern));
}

}  // namespace tablecheck
