// The columns by which the rows of two sides may be split, so that all that could match meet.
#pragma once

#include <span>
#include <vector>

#include "core/check/compare/comparison.h"

namespace tablecheck::query {

// Of any part. Rows that match, or that are paired by their key, have the same values in these.
absl::StatusOr<std::vector<size_t>> TellingColumns(const Comparer& part);
// Mixes one side's values, as they are compared, into its rows' hashes.
absl::Status MixColumns(const Comparer& part, std::span<const size_t> columns, bool is_claim,
                        std::span<uint32_t> hashes);

}  // namespace tablecheck::query
