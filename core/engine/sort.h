// The order of a table's rows.
#pragma once

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/engine/vector.h"

namespace tablecheck {

struct Direction {
  bool operator==(const Direction&) const = default;

  bool is_descending = false;
  bool has_nulls_first = false;
  bool has_unasked_nulls_first = false;
};

struct SortKey {
  Vector values;  // With no codes.
  Direction direction;
};

struct Order {
  // Rows that tie keep the order that they had.
  static absl::StatusOr<Order> Of(std::span<const SortKey> keys, size_t row_count, Job& job);

  // Where the run ends of the rows that agree with rows[start] in the first `key_count` keys.
  size_t EndOfTie(size_t start, size_t key_count) const {
    size_t end = start + 1;
    while (end < rows.size() && shared_keys[end] >= key_count) ++end;
    return end;
  }

  Array<uint32_t> rows;
  Array<uint16_t> shared_keys;  // How many of the first keys each shares with the one before it.
};

// A number for each row that sorts as the row does. Text sorts by its bytes.
absl::StatusOr<Array<uint64_t>> SortCodes(const SortKey& key, Job& job);
// Sorts `rows` by their codes. Those that tie keep their order.
absl::Status SortByCodes(std::span<const uint64_t> codes, Array<uint32_t>& rows, Job& job);

// Whether those rows are the same in every column.
bool AreAlike(std::span<const Vector> columns, Selection rows);

}  // namespace tablecheck
