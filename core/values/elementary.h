// Roots, logarithms and powers. Each is exact where its value is a fraction, and otherwise has
// bounds of about so many `digits`, from MPFR's directed rounding.
#pragma once

#include "absl/status/statusor.h"
#include "core/values/decimal.h"

namespace tablecheck {

// The root of its size, with its sign.
Fraction SignedRoot(const Rational& square, int digits);
absl::StatusOr<Fraction> SquareRootOf(const Fraction& number, int digits);
absl::StatusOr<Fraction> NaturalLogarithmOf(const Fraction& number, int digits);
absl::StatusOr<Fraction> LogarithmOf(const Fraction& base, const Fraction& number, int digits);
absl::StatusOr<Fraction> ExponentialOf(const Fraction& number, int digits);
absl::StatusOr<Fraction> PowerOf(const Fraction& base, const Fraction& exponent, int digits);

absl::Status DivisionByZero();

}  // namespace tablecheck
