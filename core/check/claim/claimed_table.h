// Reads a claim from files, and pairs its columns with the result's.
#pragma once

#include <span>

#include "core/check/claim/claim.h"

namespace tablecheck::query {

absl::StatusOr<Claim> ReadClaimedTable(const Question& question, std::span<const TableFile> files,
                                       const Answer& answer, Job& job, Notes& notes);

}  // namespace tablecheck::query
