// Comparisons with constants, whose spelling can decide how untyped cells are read.
#pragma once

#include <span>

#include "absl/status/statusor.h"
#include "core/sql/terms/binding.h"

namespace tablecheck {

// `comparison` is a bound with one constant, or kEqual with any number. The result is kDoubted if
// it could be meant in another way.
absl::StatusOr<Term> TestAgainstConstants(Binding& binding, Term values, Comparison comparison,
                                          std::span<const Term> constants);

}  // namespace tablecheck
