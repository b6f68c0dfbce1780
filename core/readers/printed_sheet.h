// A sheet as CSV text with a line for each row, in which each cell keeps its type.
//
// Text and dates are in quotes. A number is not, and nor are `true`, `false`, an error such as #N/A
// and kUncalculated.
#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include "core/base/error.h"
#include "core/readers/cell_names.h"

namespace tablecheck {

inline constexpr std::string_view kUncalculated = "=";
// The error below a merged cell whose value is not repeated.
inline constexpr std::string_view kMergedAbove = "#MERGED";
// In text these stand for LF and CR. XML has no way to write them.
inline constexpr char kPrintedLf = '\x01';
inline constexpr char kPrintedCr = '\x02';

// What the text leaves out.
struct SheetFacts {
  std::string name;
  std::optional<CellRange> range;  // If the caller named one. No other cell is printed.
  // The rows and columns of cells that the workbook itself marks as totals, as far as it has been
  // printed.
  std::multimap<int64_t, int64_t> totals;
};

inline absl::Status UncalculatedFormula() {
  return Refusal(kMalformedTable, "",
                 "a formula has no stored value; open the workbook in a spreadsheet program, "
                 "recalculate it and save it");
}

inline void RestoreLineEnds(std::span<char> text) {
  std::ranges::replace(text, kPrintedLf, '\n');
  std::ranges::replace(text, kPrintedCr, '\r');
}

}  // namespace tablecheck
