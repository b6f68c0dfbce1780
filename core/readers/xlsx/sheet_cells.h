// A sheet's cells, as printed_sheet.h has them.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "core/readers/xlsx/workbook.h"

namespace tablecheck {

void PrintSheetText(std::string_view text, std::string& out);
absl::Status PrintSheetNumber(std::string_view text, Shown shown, bool counts_from_1904,
                              std::string& out);
// For a cell that is stored as ISO text.
void PrintSheetMoment(std::string_view text, Shown shown, std::string& out);

}  // namespace tablecheck
