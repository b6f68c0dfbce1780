// The columns, and the parts of dates, that a block's labels may be the values of.
#pragma once

#include <string>
#include <vector>

#include "core/report/account/arrangement.h"
#include "core/report/trace/view.h"

namespace tablecheck::report {

struct KeyChoice {
  LevelAt level;
  const View::Column* column = nullptr;
  std::string sql;
  std::string words;
  std::vector<std::string> labels;      // Those of the level's that are its values.
  std::vector<uint32_t> label_of_code;  // For each of the column's codes, or kNoRow.
  bool has_number_values = false;
  bool has_date_values = false;
};

// One way to read a block as groups of a view's rows.
struct Keying {
  // The likeliest first. Only the `wanted` figures are arranged.
  static std::vector<Keying> AllOf(const View& view, const Block& block,
                                   std::span<const FigureId> wanted);

  // Before the rest is used.
  absl::Status SortRows(Charge& charge);

  const View* view = nullptr;
  std::vector<KeyChoice> keys;
  Arrangement arranged;
  std::vector<bool> is_searched;  // For each group: it is no total, and its labels are values.
  std::vector<std::vector<uint32_t>>
      rows;  // For each group but most totals, and last those of none.
};

}  // namespace tablecheck::report
