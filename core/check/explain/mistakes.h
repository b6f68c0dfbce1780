// Says why a claim is wrong, by making one mistake at a time and seeing whether that gives it.
#pragma once

#include "core/check/compare/verdict.h"
#include "core/check/explain/trials.h"

namespace tablecheck::query {

// Adds to the causes of the discrepancies that are listed.
absl::Status FindMistakes(const Comparer& comparer, const Differences& differences, Trials& trials,
                          Verdict& verdict, Notes& notes);

}  // namespace tablecheck::query
