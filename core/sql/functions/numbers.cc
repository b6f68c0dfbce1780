// Rounding, roots, logarithms and powers.
#include "core/engine/numbers.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/engine/functions/arithmetic.h"
#include "core/engine/functions/rows.h"
#include "core/sql/functions/functions.h"
#include "core/values/elementary.h"
#include "core/values/rounding.h"

namespace tablecheck {
namespace {

// Takes floats and their places. Most halves of a decimal place lie between two floats, and then
// the engine's result goes by errors that exact numbers do not have.
absl::StatusOr<Vector> RoundFloats(Arguments arguments, Dialect::FloatTies ties,
                                   const std::function<void()>& on_unsure_tie) {
  TC_ASSIGN_OR_RETURN(const Vector rounded, RoundHalfUp(arguments));
  return MapToDecimals(arguments, Type::kNumber, [&](Row row) {
    const Fraction own = NumberAt(rounded, row.index);
    const auto places = static_cast<int32_t>(row.whole(1));
    Fraction error = -own;
    error += row.number(0);
    const Fraction half{Decimal(5, std::max(places, 0) + 1)};
    if (places <= 0 || !error.is_exact() || (error != half && error != -half)) return own.dividend;
    if (mpz_popcount(row.number(0).ToRational().get_den_mpz_t()) == 1) return own.dividend;
    on_unsure_tie();
    double nearest = 0;
    if (ties != Dialect::FloatTies::kAsScaled ||
        !absl::SimpleAtod(ToDecimalText(row.number(0)), &nearest)) {
      return own.dividend;
    }
    const double units = std::round(nearest * std::pow(10.0, places));
    return std::abs(units) < 1e15 ? Decimal(static_cast<int64_t>(units), places) : own.dividend;
  });
}

Term RoundedBy(Binding& binding, Term numbers, Term places) {
  Traits traits{Type::kNumber};
  if (places->is_constant() && !places->is_null()) {
    traits.places = std::clamp<int64_t>(Row{{&places->constant, 1}}.whole(0), 0, kMaxExponent);
  }
  const Dialect& dialect = *binding.dialect;
  if (!dialect.is_named() || numbers->number_kind != NumberKind::kFloat || traits.places == 0) {
    return binding.terms.Call("round", traits, {numbers, places}, RoundHalfUp);
  }
  const auto on_unsure_tie = [&choices = binding.open_choices, place = binding.terms.place] {
    choices.Add(absl::StrCat(
        "At ", place.Describe(),
        ", a float lies halfway, and its binary error decides how it rounds; round a decimal."));
  };
  return binding.terms.Call(absl::StrCat("round as ", dialect.name), traits, {numbers, places},
                            [=, ties = dialect.float_ties](Arguments arguments) {
                              return RoundFloats(arguments, ties, on_unsure_tie);
                            });
}

}  // namespace

Term Rounded(Binding& binding, Term numbers, int places) {
  return numbers->places == places ? numbers
                                   : RoundedBy(binding, numbers, binding.terms.Whole(places));
}

Bound RoundedToEven(Binding& binding, Term numbers) {
  return binding.Expand("CASE WHEN abs(round(a) - a) = 0.5 THEN 2 * round(a / 2) ELSE round(a) END",
                        {numbers});
}

Term Truncated(Terms& terms, Term numbers) {
  return terms.Call("truncated", {Type::kNumber, "", 0}, {numbers}, RoundDown);
}

Bound BindRound(FunctionCall& call) {
  auto& [binding, terms, name, arguments] = call;
  const Term numbers = arguments[0];
  if (arguments.size() > 1) return RoundedBy(binding, numbers, arguments[1]);
  if (numbers->label == "float" || numbers->number_kind == NumberKind::kFloat) {
    if (binding.Rule(&Dialect::float_ties) == Dialect::FloatTies::kToEven) {
      return RoundedToEven(binding, numbers);
    }
  }
  return RoundedBy(binding, numbers, terms.Whole(0));
}

Bound BindElementary(FunctionCall& call) {
  auto& [binding, terms, name, arguments] = call;
  const int digits = binding.method.digits;
  const bool is_power = IsOneOf(name, "^ ** power pow");
  const auto compute = [=, name = std::string(name)](Row row) {
    if (is_power) return PowerOf(row.number(0), row.number(1), digits);
    if (name == "sqrt") return SquareRootOf(row.number(0), digits);
    if (name == "exp") return ExponentialOf(row.number(0), digits);
    return name == "ln" ? NaturalLogarithmOf(row.number(0), digits)
                        : LogarithmOf(row.number(0), row.number(1), digits);
  };
  Scalar scalar{{Type::kNumber},
                Scalar::Kind::kCall,
                is_power ? "power" : std::string(name),
                arguments,
                [compute](Arguments numbers) { return MapToFractions(numbers, compute); }};
  scalar.may_fail = true;
  if (!is_power || !arguments[1]->is_constant() || arguments[1]->places != 0) {
    scalar.exactness = Exactness::kBounded;
    binding.has_bounds = true;
  }
  return terms.Make(std::move(scalar));
}

}  // namespace tablecheck
