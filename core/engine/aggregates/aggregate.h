// To add an aggregate: give it a file here, a factory below, and an entry in aggregation.cc.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "core/base/budget.h"
#include "core/engine/key_index.h"
#include "core/engine/vector.h"

namespace tablecheck {

// The exact state of one aggregate in every group. Any split of the rows, merged in any order,
// gives the results of one pass. After an error, discard it.
class Aggregate {
 public:
  virtual ~Aggregate() = default;

  // Call before any other method meets a new group.
  virtual absl::Status GrowTo(size_t group_count) = 0;
  // Row i of `input` belongs to groups[i].
  virtual absl::Status Update(Selection groups, const Vector& input) = 0;
  // `other` is of the same class. Its group i is groups[i] here.
  virtual absl::Status Merge(const Aggregate& other, Selection groups) = 0;
  // The same for what Finish gave for other rows.
  virtual absl::Status Absorb(Selection groups, const Vector& results) {
    return Update(groups, results);
  }

  // The result of each of `groups`.
  virtual Vector Finish(Selection groups) const = 0;

  // The different values of its input, if it keeps them.
  virtual const KeyIndex* values() const { return nullptr; }
};

// Of very many states, each would be a wait for memory. This has the processor fetch them together.
template <typename State>
void PrefetchStates(std::span<State> states, Selection groups) {
  constexpr size_t kCachedBytes = 512 << 10;
  if (states.size_bytes() <= kCachedBytes) return;
  for (const uint32_t group : groups) __builtin_prefetch(&states[group], 1);
}

// The budget must outlive what these make.
std::unique_ptr<Aggregate> NewCountStar(Budget& budget);
std::unique_ptr<Aggregate> NewCount(Budget& budget);
std::unique_ptr<Aggregate> NewCountDistinct(Budget& budget);
std::unique_ptr<Aggregate> NewMinText(Budget& budget);
std::unique_ptr<Aggregate> NewMaxText(Budget& budget);
std::unique_ptr<Aggregate> NewSum(Budget& budget);
std::unique_ptr<Aggregate> NewMin(Budget& budget);
std::unique_ptr<Aggregate> NewMax(Budget& budget);

}  // namespace tablecheck
