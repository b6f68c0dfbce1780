// An aggregate's terms, as the engine takes them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/sql/plan/node.h"

namespace tablecheck {

// The groups of an aggregate node, wherever they were computed.
struct Groups {
  const Aggregation* aggregation = nullptr;
  std::vector<Measure> measures;  // For each of the node's definitions.
};

// It must not move once an aggregation has its plan.
struct Totalling {
  using Shares = std::vector<std::optional<Aggregation>>;  // One for each thread.

  void AddKeys(std::span<const Definition> keys);
  std::vector<Measure> AddMeasures(std::span<const Definition> calls);

  // For a batch that has `inputs`.
  std::vector<Input> InputsOf(const Batch& batch) const;
  absl::Status Add(const Batch& batch, uint32_t piece, std::optional<Aggregation>& share,
                   Budget& budget) const;
  absl::StatusOr<Aggregation> Merged(Shares shares, Budget& budget) const;

  Plan plan;
  std::vector<Term> inputs;  // For each of the plan's columns.
};

}  // namespace tablecheck
