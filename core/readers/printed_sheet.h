// A sheet as CSV text with a line for each row, in which each cell keeps its type.
//
// Text and dates are in quotes. A number is not, and nor are `true`, `false`, an error such as #N/A
// and kUncalculated.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>

namespace tablecheck {

inline constexpr std::string_view kUncalculated = "=";
// The error below a merged cell whose value is not repeated.
inline constexpr std::string_view kMergedAbove = "#MERGED";
// In text these stand for LF and CR. XML has no way to write them.
inline constexpr char kPrintedLf = '\x01';
inline constexpr char kPrintedCr = '\x02';

inline void RestoreLineEnds(std::span<char> text) {
  std::ranges::replace(text, kPrintedLf, '\n');
  std::ranges::replace(text, kPrintedCr, '\r');
}

}  // namespace tablecheck
