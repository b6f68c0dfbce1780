// What sum, min and max share: one number for each group, which each new number is folded into.
#pragma once

#include <array>
#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "core/engine/aggregates/aggregate.h"

namespace tablecheck {

// A group's result is its units combined with its spilled fraction. It may have either, or neither.
class Fold : public Aggregate {
 public:
  explicit Fold(Budget& budget) : units_(budget), spill_charge_(budget) {}

  absl::Status GrowTo(size_t group_count) final { return units_.GrowTo(group_count, kEmpty); }
  absl::Status Update(Selection groups, const Vector& input) final;
  absl::Status Merge(const Aggregate& other, Selection groups) final;
  // Its scale is the most places that any number had, whatever the group.
  Vector Finish(Selection groups) const final;

 protected:
  static constexpr Int128 kEmpty = Int128{INT64_MIN} * (Int128{1} << 64);
  static bool IsEmpty(Int128 units) { return static_cast<int64_t>(units >> 64) == INT64_MIN; }

  // The loop for 64-bit units. `combine(state, units)` gives a state that may have been empty.
  template <typename Combine>
  void FoldEach(Selection groups, const Vector& input, Combine combine) {
    const int64_t* const units = input.Get<int64_t>().data();
    const uint8_t* const valid = input.valid.data();
    Int128* const states = units_.data();
    PrefetchStates(units_.all(), groups);
    if (input.valid.empty()) {
      for (size_t i = 0; i < groups.size(); ++i) combine(states[groups[i]], units[i]);
      return;
    }
    // Nulls come unforeseeably, so they go to a state of their own, which takes no branch.
    Int128 unused = kEmpty;
    for (size_t i = 0; i < groups.size(); ++i) {
      const std::array<Int128*, 2> targets = {&unused, &states[groups[i]]};
      combine(*targets[valid[i]], units[i]);
    }
  }

 private:
  virtual void FoldShort(Selection groups, const Vector& input) = 0;
  // False, and no change, if the result would be past kMaxWideUnits.
  virtual bool TryCombine(Int128& state, Int128 units) const = 0;
  virtual void Combine(Fraction& state, const Fraction& number) const = 0;

  absl::Status RaiseScale(int32_t scale);
  absl::Status FoldWide(uint32_t group, Int128 units);
  absl::Status Spill(uint32_t group, const Fraction& number);
  Value Result(uint32_t group) const;

  Array<Int128> units_;  // In units of 10^-scale_.
  int32_t scale_ = 0;    // Never shrinks.
  absl::flat_hash_map<uint32_t, Fraction> spilled_;
  Charge spill_charge_;
};

}  // namespace tablecheck
