// A sum of many quotients or roots is enclosed by two sums of decimals. Those are exact, so they
// are quick, and come out the same however the rows are split.
#pragma once

#include "core/engine/program.h"

namespace tablecheck {

// The nearest decimals with so many places that are surely not above, or not below, the numbers.
absl::StatusOr<Vector> DecimalsBelow(Arguments numbers, int places);
absl::StatusOr<Vector> DecimalsAbove(Arguments numbers, int places);

// As DecimalsBelow of their quotients, and far quicker.
absl::StatusOr<Vector> DivideDown(Arguments dividends_and_divisors, int places);
// Takes those two and that result. It is 1 where something was cut off, and otherwise 0.
absl::StatusOr<Vector> CountCutQuotients(Arguments numbers, int places);

// Takes the two sums, and a count to divide by if their mean is wanted.
absl::StatusOr<Vector> Enclose(Arguments numbers, int digits);

}  // namespace tablecheck
