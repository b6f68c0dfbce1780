// Finds the headings, the labels and the figures of one table.
#pragma once

#include <vector>

#include "core/report/read/regions.h"
#include "core/report/read/report.h"

namespace tablecheck::report {

// If the region has a table, adds it with its figures. Sets `is_taken` for the passages of those,
// and of its labels and headings.
void AddBlock(const Sheet& sheet, const Region& region, Report& report,
              std::vector<bool>& is_taken);

// By its own labels.
void MarkTotal(Line& line);

}  // namespace tablecheck::report
