// Brings cells from every format to one form before they are counted or compared.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/readers/table_reader.h"
#include "core/values/cell.h"
#include "core/values/decimal.h"

namespace tablecheck::audit {

// For the rows of one table. A cell that it rewrites may borrow from it, until Forget is called.
class Cleaner {
 public:
  // All three must outlive it.
  Cleaner(const std::vector<std::string>& columns, const std::vector<std::string>& null_tokens,
          Notes& notes);

  // Applies the null tokens, turns floats into numerals and refuses nested cells.
  absl::Status Clean(Cell& cell, size_t column) {
    return IsClean(cell.kind()) ? absl::OkStatus() : InColumn(column, CleanCell(cell));
  }

  // Whether Clean leaves alone all cells of this kind, and of the kinds before it.
  bool IsClean(Cell::Kind kind) const { return !has_null_tokens_ && kind < Cell::Kind::kFloat; }

  // Gives equal numbers equal cells, as keys and distinct values need.
  absl::Status Canonicalize(Cell& cell, size_t column);

  void Forget() { texts_.clear(); }

  absl::Status InColumn(size_t column, const absl::Status& status) const;

 private:
  absl::Status CleanCell(Cell& cell);
  bool StandsForNull(const Cell& cell) const;

  const std::vector<std::string>& columns_;
  const std::vector<std::string>& null_tokens_;
  Notes& notes_;
  bool has_null_tokens_ = !null_tokens_.empty();
  std::vector<Decimal> null_numbers_;
  bool has_noted_floats_ = false;
  std::deque<std::string> texts_;
};

}  // namespace tablecheck::audit
