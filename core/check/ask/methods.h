// Chooses how a result is computed. It starts with the quickest way, and takes another only where
// that one gives no verdict.
#pragma once

#include "absl/functional/function_ref.h"
#include "core/check/ask/answerer.h"
#include "core/check/ask/doubts.h"

namespace tablecheck::query {

inline constexpr int kMaxBoundDigits = 1152;
// Rows times digits, so that a refusal comes soon.
inline constexpr int64_t kMaxDigitsInAll = 100'000'000;
// Up to this many rows, a wrong claim is shown the exact value of a sum of quotients.
inline constexpr int64_t kMaxRowsShownExactly = 10'000;

// Checks once by that method, and sets the leeway. That stays empty if it cannot check again.
using CheckBy = absl::FunctionRef<Outcome(const Method&, Leeway&)>;

Outcome CheckByAnyMethod(const Closeness& closeness, CheckBy check);

}  // namespace tablecheck::query
