// The merged cells of a sheet.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/readers/cell_names.h"
#include "core/readers/xlsx/archive.h"

namespace tablecheck {

// Is told of the cells in a sheet's order, and says what those below a merged one show.
class MergedCells {
 public:
  struct Open {
    CellRange range;
    std::string text;
  };

  // A sheet lists them after its cells, so this takes a pass of its own.
  static absl::StatusOr<MergedCells> Read(const Archive& archive, const std::string& part);

  // The ranges that reach this row, by their first columns. The caller sets a range's text at its
  // first cell, for its later rows to have.
  std::map<int64_t, Open>& In(int64_t row);
  // The one that has this cell, or null.
  Open* At(int64_t row, int64_t column);
  // Before any row is asked for, all of them.
  const std::vector<CellRange>& ranges() const { return ranges_; }

 private:
  std::vector<CellRange> ranges_;  // Those that have not started, with the next one last.
  std::map<int64_t, Open> open_;
  int64_t row_ = 0;
};

}  // namespace tablecheck
