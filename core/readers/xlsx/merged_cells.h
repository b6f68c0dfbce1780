// The cells of a sheet that are merged with those below them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/readers/xlsx/archive.h"

namespace tablecheck {

// From a reference such as "AB12". A is 1.
int64_t ColumnOf(std::string_view reference);

// Is told of the cells in a sheet's order, and says what those below a merged one show.
class MergedCells {
 public:
  struct Range {
    int32_t first_row = 0;
    int32_t column = 0;
    int32_t last_row = 0;

    auto operator<=>(const Range&) const = default;
  };
  struct Open {
    int64_t last_row = 0;
    std::string text;
  };

  // A sheet lists them after its cells, so this takes a pass of its own.
  static absl::StatusOr<MergedCells> Read(const Archive& archive, const std::string& part);

  // If a range starts at this cell, the place for the text that its later rows are to have.
  std::string* Start(int64_t row, int64_t column);
  // The ranges that have started and reach this row, by their columns.
  const std::map<int64_t, Open>& In(int64_t row);

 private:
  std::vector<Range> ranges_;  // Sorted.
  std::map<int64_t, Open> open_;
  int64_t row_ = 0;
};

}  // namespace tablecheck
