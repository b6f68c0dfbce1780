#include "core/check/ask/methods.h"

#include "absl/strings/str_cat.h"
#include "core/base/work.h"

namespace tablecheck::query {

Outcome CheckByAnyMethod(const Closeness& closeness, CheckBy check) {
  Method method{.bounds_sums = closeness.rounding || closeness.tolerance};
  bool are_sums_too_long = false;
  std::optional<Outcome> fallback;  // It stands unless a slower method does better.
  while (true) {
    Leeway leeway;
    Outcome outcome = check(method, leeway);
    const absl::Status& status = outcome.verdict.status();
    const std::string cause = CauseOf(status);
    const bool may_add_exactly = leeway.has_long_sums && method.bounds_sums && !are_sums_too_long;
    const bool is_undecided = cause == kUndecided.word;
    const int digits = 4 * method.digits;
    const bool may_narrow = leeway.has_bounds && digits <= kMaxBoundDigits &&
                            leeway.row_count * digits <= kMaxDigitsInAll;
    if (!Work::Check().ok()) return std::move(fallback).value_or(std::move(outcome));
    if (is_undecided && (may_add_exactly || may_narrow)) {
      if (may_add_exactly) method.bounds_sums = false;
      if (may_narrow) method.digits = digits;
    } else if (cause == kLimitExceeded.word && leeway.has_long_sums && !method.bounds_sums &&
               !(fallback && fallback->verdict.ok())) {
      are_sums_too_long = method.bounds_sums = true;
    } else if (IsOfBadData(status) && leeway.may_be_too_eager && !method.is_lazy) {
      method.is_lazy = true;
      fallback = std::move(outcome);
    } else if (status.ok() && !outcome.verdict->reply.valid() && may_add_exactly &&
               leeway.row_count <= kMaxRowsShownExactly) {
      method.bounds_sums = false;
      fallback = std::move(outcome);
    } else if (fallback && !status.ok() && !IsOfBadData(status)) {
      return *std::move(fallback);
    } else {
      if (is_undecided) {
        outcome.verdict = Within(absl::StrCat("at ", method.digits, " digits"), status);
      }
      return outcome;
    }
  }
}

}  // namespace tablecheck::query
