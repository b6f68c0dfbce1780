// Exact arithmetic on whole vectors: in 64 bits if every row fits, then in 128, and then with GMP.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/engine/program.h"

namespace tablecheck {

absl::StatusOr<Vector> Add(Arguments numbers);
absl::StatusOr<Vector> Subtract(Arguments numbers);
absl::StatusOr<Vector> Multiply(Arguments numbers);
absl::StatusOr<Vector> Divide(Arguments numbers);
// To ten places, and null if there is no such quotient. It is for finding causes, never a verdict.
absl::StatusOr<Vector> DivideRoughly(Arguments numbers);
// It has the sign of the dividend.
absl::StatusOr<Vector> Remainder(Arguments numbers);

absl::StatusOr<Vector> Sign(Arguments numbers);

// These take a number, and its places from ToWhole unless those are 0.
absl::StatusOr<Vector> RoundHalfUp(Arguments numbers);
absl::StatusOr<Vector> RoundDown(Arguments numbers);
absl::StatusOr<Vector> Floor(Arguments numbers);
absl::StatusOr<Vector> Ceiling(Arguments numbers);

// Refuses what is not a whole number within ±2^62. The result has 64-bit units and no places.
absl::StatusOr<Vector> ToWhole(Arguments numbers);

}  // namespace tablecheck
