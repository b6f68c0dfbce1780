// SQL's scalar functions and operators. To add one: write its kernel in core/engine/functions, give
// it an entry in functions.cc, and add a line to tests/query/functions.txt.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/sql/terms/binding.h"

namespace tablecheck {

using Bound = absl::StatusOr<Term>;

// `name` is in lower case, or a symbol. A refusal has the place that binding.terms has.
Bound BindFunction(Binding& binding, std::string_view name, std::vector<Term> arguments);
bool IsFunction(std::string_view name);

// A call whose arguments have been converted as its entry says.
struct FunctionCall {
  // The text of an argument that must not change from row to row; "" if it was left out.
  absl::StatusOr<std::string_view> FixedText(size_t argument) const;
  absl::Status WrongTypes() const;

  Binding& binding;
  Terms& terms;
  std::string_view name;
  std::vector<Term> arguments;
};

// The functions whose types depend on their arguments, or that prepare their kernels.

// operators.cc
Bound BindSum(FunctionCall& call);  // + and -
Bound BindProduct(FunctionCall& call);
Bound BindQuotient(FunctionCall& call);
Bound BindWholeQuotient(FunctionCall& call);
Bound BindAbs(FunctionCall& call);
Bound BindCoalesce(FunctionCall& call);
Bound BindNullIf(FunctionCall& call);
Bound BindExtreme(FunctionCall& call);  // greatest and least

// texts.cc
Bound BindCase(FunctionCall& call);  // lower, upper and initcap
Bound BindConcat(FunctionCall& call);
Bound BindConcatWithSeparator(FunctionCall& call);
Bound BindLike(FunctionCall& call);
Bound BindMatch(FunctionCall& call);
Bound BindRegexReplace(FunctionCall& call);
Bound BindSubstring(FunctionCall& call);

// times.cc
Bound BindClock(FunctionCall& call);  // now and its kin
Bound BindDate(FunctionCall& call);
Bound BindExtract(FunctionCall& call);
Bound BindTruncate(FunctionCall& call);
Bound BindAge(FunctionCall& call);
Bound BindToChar(FunctionCall& call);
Bound BindToMoment(FunctionCall& call);  // to_date and to_timestamp
Bound BindTimeZone(FunctionCall& call);

// Whether the time that passes between such dates or timestamps is that of the caller's zone.
inline bool IsInZone(const Binding& binding, Term clocks) {
  return binding.reading.zone.is_named() && !clocks->is_foreign_clock;
}

// Exact arithmetic on terms that are numbers, for functions that are made of others.
Term Plus(Terms& terms, Term one, Term other);
Term Minus(Terms& terms, Term one, Term other);
Term Times(Terms& terms, Term one, Term other);
Term Over(Terms& terms, Term dividend, Term divisor);
// The interval whose months, days and seconds are `change` of those of `intervals`.
Term MapInterval(Terms& terms, Term intervals, absl::FunctionRef<Term(Term)> change);

}  // namespace tablecheck
