// Rewrites a bound tree into one that can be run.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/sql/plan/node.h"

namespace tablecheck {

// Each step of a plan takes some stack.
inline constexpr size_t kMaxPlanDepth = 1024;
inline constexpr size_t kMaxPlanNodes = 1 << 15;
absl::Status PlanTooLarge();

enum class Rewrites : uint8_t {
  kAll,
  kLazy,        // None that would compute what may fail for a row that the query does not reach.
  kOnlyNeeded,  // It is far slower, and must have the same result.
};

// `values` are what will be computed from the rows of `root`, which stays the root.
absl::Status PlanQuery(Node& root, std::span<const Term> values, Terms& terms, Nodes& nodes,
                       Rewrites rewrites);

// Its parts, in order.

// Leaves no join whose second input uses the first one's columns. Stores are left as they are.
absl::Status Decorrelate(Node& node, Terms& terms, Nodes& nodes, Rewrites rewrites);
// Tests each condition as early as it can be, and gathers neighbouring inner joins into one.
Node* PushDown(Node* node, Terms& terms, Nodes& nodes, Rewrites rewrites);

}  // namespace tablecheck
