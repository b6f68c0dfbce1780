// Places in a workbook, such as Products!A15 and Sales!A5:F15.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tablecheck {

// Rows and columns count from 1.
struct CellRange {
  // Such as "A5:F15" or "$B$2".
  static std::optional<CellRange> Parse(std::string_view text);
  // Takes one that follows a sheet's name, and leaves that name without any quotes.
  static std::optional<CellRange> TakeFrom(std::string& sheet);

  auto operator<=>(const CellRange&) const = default;
  bool Has(int64_t row, int64_t column) const {
    return row >= first_row && row <= last_row && column >= first_column && column <= last_column;
  }

  int32_t first_row = 1;
  int32_t first_column = 1;
  int32_t last_row = INT32_MAX;
  int32_t last_column = INT32_MAX;
};

// From a reference such as "AB12".
int64_t ColumnOf(std::string_view reference);

// With no sheet, just such as "B4".
std::string CellName(std::string_view sheet, int64_t row, size_t column);

}  // namespace tablecheck
