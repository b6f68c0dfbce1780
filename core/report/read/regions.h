// Cuts a sheet into the parts that each hold at most one table.
#pragma once

#include <span>
#include <vector>

#include "core/report/read/document.h"

namespace tablecheck::report {

enum class Look : uint8_t { kWords, kMark, kYear, kValue };

Look LookOf(const Passage& cell);

// Its cells from left to right. It has at least one.
using CellRow = std::vector<const Passage*>;
using Region = std::vector<CellRow>;

bool HasValues(const CellRow& row);
// Whether its numbers, if it has any, are years that may head columns.
bool MayBeHeadings(const CellRow& row);

std::vector<Region> RegionsOf(const Document& document, const Sheet& sheet);

// A cell that looks like a year is read with the label to its left, as a line of text would be.
bool IsLabelledCount(const Document& document, size_t index);

}  // namespace tablecheck::report
