// The few window functions that all of SQL's are made from.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/engine/sort.h"
#include "core/engine/vector.h"

namespace tablecheck {

enum class WindowFunction : uint8_t {
  kDenseRank,
  kCount,
  kSum,
  kMin,
  kMax,
  kNthLeast,
  kFirst,
  kLast,
  kJoined
};

// The rows of its partition that one row's function takes.
struct WindowFrame {
  bool operator==(const WindowFrame&) const = default;
  bool is_whole() const { return !start && !end; }

  // Otherwise an offset can only be 0, and takes in all the rows that tie with this one.
  bool counts_rows = false;
  // Offsets from the row, or none for the partition's ends.
  std::optional<int64_t> start;
  std::optional<int64_t> end;
  bool has_edges = false;  // Whether those of the Window apply.
};

// For kNthLeast: which of so many values is wanted, from 0.
using PlaceAmong = std::function<size_t(size_t count)>;

// Rows that are sorted by their partition's keys, and then by those of the window's ORDER BY.
struct Window {
  // `input` and the result are in that order too. kCount counts the rows that are not null.
  absl::StatusOr<Vector> Compute(WindowFunction function, const WindowFrame& frame,
                                 const Vector& input, const PlaceAmong& place, Job& job) const;

  // For RANGE: the first row of each one's partition whose key is not before its bound, or with
  // `is_end` is after it. The keys and the bounds are in the rows' order.
  absl::StatusOr<Array<uint32_t>> EdgesAt(const SortKey& key, const Vector& bounds, bool is_end,
                                          Job& job) const;

  const Order& order;
  size_t partition_key_count = 0;
  size_t key_count = 0;
  std::array<Selection, 2> edges;  // If not empty: where each row's frame starts, and ends.
};

// Whether the order among rows that tie can change the results.
bool DependsOnTies(WindowFunction function, const WindowFrame& frame);

}  // namespace tablecheck
