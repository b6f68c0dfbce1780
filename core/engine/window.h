// The few window functions that all of SQL's are made from.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/engine/sort.h"
#include "core/engine/vector.h"

namespace tablecheck {

enum class WindowFunction : uint8_t { kDenseRank, kCount, kSum, kMin, kMax, kFirst, kLast };

// The rows of its partition that one row's function takes.
struct WindowFrame {
  bool operator==(const WindowFrame&) const = default;

  // Otherwise an offset can only be 0, and takes in all the rows that tie with this one.
  bool counts_rows = false;
  // Offsets from the row, or none for the partition's ends.
  std::optional<int64_t> start;
  std::optional<int64_t> end;
};

// Rows that are sorted by their partition's keys, and then by those of the window's ORDER BY.
struct Window {
  // `input` and the result are in that order too. kCount counts the rows that are not null.
  absl::StatusOr<Vector> Compute(WindowFunction function, const WindowFrame& frame,
                                 const Vector& input, Job& job) const;

  const Order& order;
  size_t partition_key_count = 0;
  size_t key_count = 0;
};

// Whether the order among rows that tie can change the results.
bool DependsOnTies(WindowFunction function, const WindowFrame& frame);

}  // namespace tablecheck
