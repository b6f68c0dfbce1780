// A workbook as its reader sees it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/spool.h"
#include "core/readers/cell_names.h"

namespace tablecheck {

struct CellFormula {
  std::string text;  // Empty if the cell has none.
  // How far it was filled down and to the right from the cell that `text` was written for.
  int rows = 0;
  int columns = 0;
};

struct ShownCell {
  int row = 1;
  int column = 1;
  std::string text;          // A date is in ISO form.
  std::optional<int> shift;  // If it stores a number: as for ShownNumber.
  bool is_error = false;
  bool is_hidden = false;
  int indent = 0;
  CellFormula formula;
};

struct ShownSheet {
  std::string name;
  bool is_hidden = false;  // It then has no cells.
  std::vector<ShownCell> cells;
  std::vector<CellRange> merged;
};

// Those that are wanted. Together they may have that many cells, and bytes of text.
absl::StatusOr<std::vector<ShownSheet>> ReadShownSheets(
    int descriptor, Extent extent, absl::FunctionRef<bool(std::string_view name)> is_wanted,
    size_t max_cells, size_t max_bytes);

}  // namespace tablecheck
