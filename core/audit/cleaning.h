// Brings cells from every format to one form before they are counted or compared.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/cell.h"
#include "core/readers/table_reader.h"

namespace tablecheck::audit {

// For the rows of one table. A cell that it rewrites lasts until the next row.
class Cleaner {
 public:
  // All three must outlive it.
  Cleaner(const std::vector<std::string>& columns, const std::vector<std::string>& null_tokens,
          Notes& notes);

  // Applies the null tokens, turns floats into numerals and refuses nested cells.
  absl::Status Clean(std::span<Cell> row) {
    for (size_t column = 0; column < row.size(); ++column) {
      if (null_tokens_.empty() && row[column].kind() < Cell::Kind::kFloat) continue;
      if (absl::Status status = CleanCell(row[column], column); !status.ok())
        return InColumn(column, status);
    }
    return absl::OkStatus();
  }

  // Gives equal numbers equal cells, as keys and distinct values need.
  absl::Status Canonicalize(Cell& cell, size_t column);

  absl::Status InColumn(size_t column, const absl::Status& status) const;

 private:
  absl::Status CleanCell(Cell& cell, size_t column);

  const std::vector<std::string>& columns_;
  const std::vector<std::string>& null_tokens_;
  Notes& notes_;
  bool tokens_match_typed_cells_ = false;
  bool has_noted_floats_ = false;
  std::vector<std::string> texts_;  // One for each column.
};

}  // namespace tablecheck::audit
