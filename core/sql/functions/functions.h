// SQL's scalar functions and operators. To add one: give it an entry in functions.cc, with a kernel
// from core/engine/functions unless SQL can define it, and a line in tests/query/functions.txt.
#pragma once

#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/sql/terms/binding.h"

namespace tablecheck {

using Bound = absl::StatusOr<Term>;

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

// The NumberKind of a function's result.
enum class Gives : uint8_t {
  kWidest,  // Of its arguments'. With no number among them, an integer.
  kInteger,
  kDecimal,
  kFloat,
  kFloatUnlessDecimal,
  kOwn,  // Its binder has seen to it.
};

struct FunctionEntry {
  // How many places PostgreSQL writes its numbers with.
  enum class Places : uint8_t { kNone, kOfArguments, kSecondArgument };

  // A function that is its kernel, and is null wherever an argument is.
  struct Plain {
    Type type;
    absl::StatusOr<Vector> (*kernel)(Arguments);
    Places places = Places::kNone;
  };

  std::string_view names;
  // A letter for each: n for a number, w a whole one, t text, and x anything, as it is. A capital
  // can be left out, and + allows more like the last.
  std::string_view parameters;
  // Or it is SQL for Binding::Expand.
  std::variant<Plain, Bound (*)(FunctionCall&), const char*> binder;
  Gives gives = Gives::kWidest;
};

// Those of every dialect.
std::span<const FunctionEntry> CommonFunctions();

// `name` is in lower case, or a symbol. A refusal has the place that binding.terms has.
Bound BindFunction(Binding& binding, std::string_view name, std::vector<Term> arguments);
// The same, as the dialect has it.
Bound BindFunctionInDialect(Binding& binding, std::string_view name, std::vector<Term> arguments);
bool IsFunction(const Dialect& dialect, std::string_view name);

NumberKind WidestKind(std::span<const Term> values);

// The functions whose types depend on their arguments, or that prepare their kernels.

// casts.cc
// `numbers` are those in the type's parentheses.
Bound Cast(Binding& binding, Term values, std::string_view type, std::span<const int> numbers);
Bound CastInDialect(Binding& binding, Term values, std::string_view type,
                    std::span<const int> numbers);
Bound TryCast(Binding& binding, Term values, std::string_view type, std::span<const int> numbers);
Term AsFloats(Terms& terms, Term numbers);

// numbers.cc
Bound BindRound(FunctionCall& call);
Bound BindElementary(FunctionCall& call);  // sqrt, ln, log, exp and power
Term Rounded(Binding& binding, Term numbers, int places);
Bound RoundedToEven(Binding& binding, Term numbers);
Term Truncated(Terms& terms, Term numbers);

// operators.cc
Bound BindSum(FunctionCall& call);  // + and -
Bound BindProduct(FunctionCall& call);
Bound BindQuotient(FunctionCall& call);
Bound BindWholeQuotient(FunctionCall& call);
Bound BindAbs(FunctionCall& call);
Bound BindCoalesce(FunctionCall& call);
Bound BindNullIf(FunctionCall& call);
Bound BindExtreme(FunctionCall& call);  // greatest and least
// It is cut if the two are of an integer `kind`.
Term QuotientOfKind(Binding& binding, Term dividend, Term divisor, NumberKind kind);
// Exact arithmetic on terms that are numbers, for functions that are made of others.
Term Plus(Terms& terms, Term one, Term other);
Term Minus(Terms& terms, Term one, Term other);
Term Times(Terms& terms, Term one, Term other);
Term Over(Terms& terms, Term dividend, Term divisor);
// The interval whose months, days and seconds are `change` of those of `intervals`.
Term MapInterval(Terms& terms, Term intervals, absl::FunctionRef<Term(Term)> change);

// texts.cc
Bound BindCase(FunctionCall& call);  // lower, upper and initcap
Bound BindConcat(FunctionCall& call);
Bound BindConcatWithSeparator(FunctionCall& call);
Bound BindLike(FunctionCall& call);
Bound BindWholeMatch(FunctionCall& call);  // SIMILAR TO and GLOB
Bound BindMatch(FunctionCall& call);
Bound BindRegexReplace(FunctionCall& call);
Bound BindRegexExtract(FunctionCall& call);
Bound BindSubstring(FunctionCall& call);
// A negative start counts from the end, and a negative length goes back.
Bound BindSubstringFromEitherEnd(FunctionCall& call);

// times.cc
Bound BindClock(FunctionCall& call);  // now and its kin
Bound BindDate(FunctionCall& call);
Bound BindExtract(FunctionCall& call);
Bound BindTruncate(FunctionCall& call);
Bound BindAge(FunctionCall& call);
Bound BindDateDifference(FunctionCall& call);
Bound BindBin(FunctionCall& call);  // date_bin and time_bucket
Bound BindTimeZone(FunctionCall& call);
// A reading of the clock. Only a field that times of day have is a reason to look at the cells.
Bound AsClock(Binding& binding, Term values, bool may_be_time);
// PostgreSQL takes quoted text, a date and a truncated date for instants, where either would do.
bool StandsForInstants(Binding& binding, Term values);
// Whether the time that passes between such dates or timestamps is that of the caller's zone.
inline bool IsInZone(const Binding& binding, Term clocks) {
  return binding.reading.zone.is_named() && !clocks->is_foreign_clock;
}

// formats.cc
Bound BindToChar(FunctionCall& call);
Bound BindToMoment(FunctionCall& call);  // to_date and to_timestamp
Bound BindStrftime(FunctionCall& call);
Bound BindStrptime(FunctionCall& call);
// `fraction` is Abseil's format for %f, on which engines differ. If it is empty, %f is refused.
Bound BindStrftimeWith(FunctionCall& call, std::string_view fraction);
Bound PrintedByFormat(Terms& terms, Term clocks, std::string_view format,
                      std::string_view fraction);

}  // namespace tablecheck
