// The totals of a table's first rows, at each length at which a preview of it may have ended.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/sql/run/totalling.h"

namespace tablecheck {

// What head() and LIMIT usually give, and where spreadsheets cut a table off.
bool IsCommonPreview(int64_t rows);
bool IsRarerPreview(int64_t rows);

// Give it the rows in order. After an error, add no more.
class PrefixTotals {
 public:
  struct Length {
    int64_t rows_read = 0;
    int64_t rows_kept = 0;
  };

  // `totalling` has no keys, and must outlive it. Every length up to `any_size` counts.
  PrefixTotals(const Totalling& totalling, std::vector<Measure> measures, int64_t any_size,
               Budget& budget);

  bool wants_rows() const { return NextSize() != INT64_MAX; }
  // `inputs` are of the rows `kept`, among the table's next `row_count`.
  absl::Status Add(const Batch& inputs, Selection kept, size_t row_count);

  const std::vector<Length>& lengths() const { return lengths_; }
  // A row for each length, and a column for each measure. Text is left null.
  Batch Totals(std::span<const Type> types) const;

 private:
  int64_t NextSize() const;

  const Totalling& totalling_;
  std::vector<Measure> measures_;
  int64_t any_size_;
  Budget& budget_;
  std::optional<Aggregation> so_far_;
  Length seen_;
  std::vector<Length> lengths_;
  std::vector<std::vector<Value>> totals_;
};

}  // namespace tablecheck
