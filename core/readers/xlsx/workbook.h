// What a workbook says about one of its sheets.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <map>
#include "core/readers/xlsx/archive.h"

namespace tablecheck {

// What a cell's format shows its number as.
enum class Shown : uint8_t { kNumber, kDate, kTime, kElapsed };

struct CellStyle {
  Shown shown = Shown::kNumber;
  uint8_t indent = 0;
  uint16_t format = 0;  // Its number among the formats.
};

struct Workbook {
  // `sheet` may be empty if there is only one. With none, only the names are read.
  static absl::StatusOr<Workbook> Read(const Archive& archive,
                                       std::optional<std::string_view> sheet);

  std::vector<std::string> sheet_names;
  std::vector<bool> is_sheet_hidden;
  std::string sheet_name;
  std::string sheet_part;
  std::multimap<int64_t, int64_t> totals_rows;  // Of its tables, with their first columns.
  std::string strings_part;                     // Empty if it has no shared strings.
  std::vector<CellStyle> styles{1};
  std::map<int, std::string> format_codes;  // Those that it spells out.
  bool counts_from_1904 = false;
  // A library that cannot calculate asks for this, and stores 0 for each formula.
  bool awaits_calculation = false;
};

}  // namespace tablecheck
