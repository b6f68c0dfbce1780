// How many rows a CSV file has, beside what its footer says, and where it has empty ones.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "core/readers/csv/csv_layout.h"

namespace tablecheck {

// These merge in any order.
struct RowCounts {
  // What a footer says.
  struct Stated {
    int64_t rows = 0;
    std::string place;
  };

  void Merge(const RowCounts& other);
  // Once they cover a file: raises its doubt, or refuses it.
  absl::Status Settle(const CsvLayout& layout, const ReadContext& context) const;

  int64_t row_count = 0;
  int64_t skipped_count = 0;
  // By their offsets: the first empty line that could be a row of nulls, and the last filled one.
  int64_t first_empty = INT64_MAX;
  std::string first_empty_place;
  int64_t last_filled = 0;
  std::optional<Stated> stated;
  bool has_odd_line = false;  // One that may be a total, or that does not fit after a gap.
};

}  // namespace tablecheck
