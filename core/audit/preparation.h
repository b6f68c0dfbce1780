// All that can be done to a table's rows without knowing the others, and so on any thread: nulls,
// the filter, numbers and keys.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/audit/cleaning.h"
#include "core/audit/question.h"
#include "core/engine/aggregation.h"

namespace tablecheck::audit {

// Each step takes a column at a time, for speed, and stops short of the earliest fault so far. So
// the fault that remains is the one that going row by row would have met.
class PreparedRows {
 public:
  // Rewrites `cells`, row after row of question.plan.columns. It borrows all that it is given.
  PreparedRows(const Question& question, std::span<Cell> cells, size_t row_count, Notes& notes);

  // If this is an error, it concerns the row at row_count(), and nothing else here may be used.
  const absl::Status& status() const { return status_; }
  size_t row_count() const { return row_count_; }

  Rows rows() const { return {cells_, numbers_}; }
  // The positions of the rows that the filter keeps, and of all rows, ascending.
  std::span<const uint32_t> matched() const { return question_.filter ? matched_ : all_; }
  std::span<const uint32_t> all() const { return all_; }

  // Whether the rows that the filter drops could be aggregated too. As in SQL, they need not be.
  bool can_ignore_filter() const { return can_ignore_filter_; }
  // Whether the input's matched cells are numbers, which they need not be if it is only counted.
  bool has_numbers(size_t input) const { return has_numbers_[input]; }
  // Whether a matched key or distinct value is anything but text.
  bool has_typed_keys() const { return has_typed_keys_; }

 private:
  void Fail(size_t row, absl::Status status);
  void Clean(size_t column);
  void ApplyFilter(const Filter& filter);
  // Calls `step` for the cells of a column, until it gives false. `step` gets the row and its cell.
  template <typename Step>
  void Each(size_t column, std::span<const uint32_t> rows, Step step);
  void ReadNumbers(size_t input);
  absl::Status ReadNumberAside(size_t row, size_t input, const Cell& cell);
  void ReadKeys(size_t column);

  const Question& question_;
  std::span<Cell> cells_;
  size_t row_count_;
  Notes& notes_;
  Cleaner cleaner_;
  absl::Status status_;
  std::vector<Decimal> numbers_;
  std::vector<uint32_t> all_;
  std::vector<uint32_t> matched_;
  std::vector<uint32_t> dropped_;
  std::vector<bool> has_numbers_;
  bool can_ignore_filter_ = true;
  bool has_typed_keys_ = false;
};

}  // namespace tablecheck::audit
