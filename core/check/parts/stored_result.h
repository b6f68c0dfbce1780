// Runs a query so that neither its result nor its outermost groups need fit in memory.
#pragma once

#include <memory>
#include <span>

#include "core/check/parts/stored_rows.h"
#include "core/sql/run/runner.h"

namespace tablecheck::query {

// In place of Runner::RunQuery. The rows' numbers give the order that they would have there.
absl::StatusOr<std::shared_ptr<StoredRows>> StoreResult(const Node& root,
                                                        std::span<const Term> values,
                                                        Runner& runner, Terms& terms, Job& job);

}  // namespace tablecheck::query
