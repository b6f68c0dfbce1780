// Finds, among the held rows with one key, those that can pass a join's inequalities.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/engine/join_index.h"
#include "core/sql/plan/node.h"

namespace tablecheck {

// A condition that orders a value of the streamed side, on its left, against one of the held side.
struct Inequality {
  static std::optional<Inequality> Of(Term condition, const TermSet& held);

  Term streamed;
  Comparison comparison;
  Term held;
};

// The rows lie by key, and then in a given order. A tree over those places has the best rank under
// each node for each bound, so a search skips the stretches where no row can pass. Once built, many
// threads may use it.
class RangeIndex {
 public:
  static constexpr uint32_t kNone = JoinIndex::kNone;

  struct Bound {
    Comparison comparison;  // With these values on its right.
    Vector values;
  };

  // Without an `order`, that of the first bound serves, which makes a search by two take
  // logarithmic time.
  static absl::StatusOr<RangeIndex> Build(const JoinIndex& index, std::span<const Bound> bounds,
                                          std::span<const SortKey> order, Job& job);

  size_t bound_count() const { return bounds_.size(); }
  // For each of `values`, how many held rows pass that bound. Rows have bound_count() such reaches.
  void SetReaches(size_t bound, const Vector& values, std::span<uint32_t> reaches) const;

  // The places of the key that has that first row.
  std::pair<uint32_t, uint32_t> PlacesOf(uint32_t first) const { return places_[first].range(); }
  // The first place from `place` and before `end` whose row is within the reaches, or kNone.
  uint32_t Seek(uint32_t place, uint32_t end, const uint32_t* reaches) const;
  uint32_t RowAt(uint32_t place) const { return rows_[place]; }
  // Whether two rows with one key tie in the order.
  bool Tie(uint32_t row, uint32_t other) const { return ties_[row] == ties_[other]; }

 private:
  struct Places {
    std::pair<uint32_t, uint32_t> range() const { return {start, end}; }

    uint32_t start = 0;
    uint32_t end = 0;
  };

  explicit RangeIndex(Budget& budget)
      : rows_(budget), places_(budget), ties_(budget), ranks_(budget) {}

  absl::Status Arrange(const JoinIndex& index, const Order& order, size_t key_count);

  std::vector<Bound> bounds_;  // Without nulls, and with the values that pass most easily first.
  Array<uint32_t> rows_;
  Array<Places> places_;
  Array<uint32_t> ties_;
  size_t leaf_count_ = 0;
  Array<uint32_t> ranks_;  // For each node, from the root at 1, one for each bound.
};

}  // namespace tablecheck
