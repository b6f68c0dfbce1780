// The little that is read of a formula.
#pragma once

#include <cstdint>
#include <string_view>

namespace tablecheck {

// Whether it adds up other cells of its own column, as SUM(B2:B4) or B2+B3 in B5 does.
bool AddsUpItsColumn(std::string_view formula, std::string_view sheet, int64_t row, int64_t column);

}  // namespace tablecheck
