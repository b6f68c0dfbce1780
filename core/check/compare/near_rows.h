// Finds the computed rows whose numbers are within a claim's reach, in every loose column at once.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/check/compare/column_pair.h"

namespace tablecheck::query {

// The positions that are left of 0 to a size, of which the next from any is found at once.
class Remaining {
 public:
  explicit Remaining(size_t size);

  // The size, if there is none.
  uint32_t From(uint32_t position) const;
  void Remove(uint32_t position);
  void Restore(uint32_t position);

 private:
  // A bit for each position, and then for each word of the level before that has any.
  std::vector<std::vector<uint64_t>> levels_;
};

// Rows are put in slots by bucket, and then halved again and again by the column that has the most
// left to tell. With one loose column, that sorts them.
class NearRows {
 public:
  // `buckets` has the rows'. It borrows the likenesses.
  NearRows(std::span<const Likeness> likenesses, std::span<const uint32_t> buckets);

  // It comes before any other use.
  absl::Status Arrange(Job& job);

  // The loose column that tells the most rows apart, if there is one.
  const Likeness* pivot() const { return axes_.empty() ? nullptr : axes_[0]; }
  uint32_t RowIn(uint32_t slot) const { return rows_[slot].second; }

  // Visits in order the remaining slots that the claim may hold for, until `visit` gives true.
  template <typename Visit>
  bool Any(uint32_t claim, uint32_t bucket, const Remaining& slots, Visit visit) const {
    return bucket + 1 < starts_.size() &&
           AnyIn(starts_[bucket], starts_[bucket + 1], 0, claim, slots, visit);
  }

 private:
  static constexpr uint32_t kLeafSlots = 8;

  struct Part {
    uint32_t start = 0;
    uint32_t end = 0;
    size_t depth = 0;
  };

  // With `later`, it leaves those of the smaller parts there that are worth a thread's while.
  void Halve(Part part, std::vector<Part>* later);
  bool IsLeaf(size_t size) const { return size <= kLeafSlots || axes_.empty(); }

  bool MayReach(uint32_t claim, uint32_t slot) const {
    if (axes_.empty()) return true;
    const Likeness::Reach& reach = axes_[0]->reaches[claim];
    const double value = rows_[slot].first;
    return !(reach.value + reach.outer < value || value < reach.value - reach.outer);
  }

  template <typename Visit>
  bool AnyIn(uint32_t start, uint32_t end, size_t depth, uint32_t claim, const Remaining& slots,
             Visit& visit) const {
    uint32_t first = slots.From(start);
    while (first < end && !IsLeaf(end - start)) {
      const uint32_t middle = start + (end - start) / 2;
      const Likeness::Reach& reach = axes_[depth++]->reaches[claim];
      const double split = splits_[middle / (kLeafSlots / 2)];
      if (reach.value + reach.outer < split) {
        end = middle;
        continue;
      }
      if (reach.value - reach.outer <= split && first < middle &&
          AnyIn(start, middle, depth, claim, slots, visit)) {
        return true;
      }
      start = middle;
      first = slots.From(start);
    }
    for (uint32_t slot = first; slot < end; slot = slots.From(slot + 1)) {
      if (MayReach(claim, slot) && visit(slot)) return true;
    }
    return false;
  }

  std::vector<const Likeness*> axes_;              // For each depth.
  std::vector<uint32_t> starts_;                   // Of each bucket, and then the end.
  std::vector<std::pair<double, uint32_t>> rows_;  // In each slot, with its value in the pivot.
  std::vector<double> splits_;                     // Two middles are at least half a leaf apart.
};

}  // namespace tablecheck::query
