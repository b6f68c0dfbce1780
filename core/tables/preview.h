// Reads a table's first rows, to settle how its untyped columns write numbers and dates, and to
// guess their types.
#pragma once

#include <span>
#include <vector>

#include "core/tables/column_cells.h"
#include "core/tables/table_file.h"
#include "core/values/column_spelling.h"

namespace tablecheck {

class Preview {
 public:
  static constexpr size_t kRows = 10'000;

  // `resources` must outlive it.
  Preview(size_t width, const Resources& resources)
      : resources_(resources), samples_(width), facts_(width) {}

  // Give it the table's files in order until it is over, but for columnar ones. `places` has this
  // preview's column for each of the reader's. A fault ends it, for the real read to report.
  void Add(const TableFile& file, Columns& columns, std::span<const size_t> places);
  void Add(size_t column, const Cell& cell, const Reading& reading);
  // Until then, it has read each file to its end.
  bool is_over() const { return rows_left_ == 0; }

  bool has_semicolons() const { return has_semicolons_; }
  // For each column.
  std::vector<Spelling> Settle(const Reading& reading, Role role) const;
  const std::vector<ColumnCells>& facts() const { return facts_; }

 private:
  const Resources& resources_;
  std::vector<SpellingSample> samples_;
  std::vector<ColumnCells> facts_;
  size_t rows_left_ = kRows;
  bool has_semicolons_ = false;
};

}  // namespace tablecheck
