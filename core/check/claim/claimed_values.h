// Reads a claim of one row from the question's values.
#pragma once

#include "core/check/claim/claim.h"

namespace tablecheck::query {

absl::StatusOr<Claim> ReadClaimedValues(const Question& question, const Answer& answer,
                                        Notes& notes);

}  // namespace tablecheck::query
