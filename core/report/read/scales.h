// The powers of ten that words and headings give to figures.
#pragma once

#include <string_view>

#include "core/report/read/report.h"

namespace tablecheck::report {

// From 2 for "hundred" to 12 for "trillion", or else 0.
int PowerOfWord(std::string_view word);
// The power of ten in a heading such as "Sales (thousands)" or "in $m", or else 0.
int ScaleOfHeading(std::string_view heading);

// Gives the block's figures the scale and the rounding that its headings and caption name.
void ApplyScales(const Block& block, Report& report);

}  // namespace tablecheck::report
