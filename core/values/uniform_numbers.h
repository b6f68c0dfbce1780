// The usual column of numbers has short ones, all with the same places. Many are read at once.
#pragma once

#include <cstdint>
#include <span>

#include "core/values/cell.h"

namespace tablecheck {

// Whether each cell is null, or is text that ScanShortDecimal reads with `scale` places from at
// most a word's bytes, and no negative zero. If so, `units` has each one's, or 0. It may be null.
bool ScanUniformNumbers(std::span<const Cell> cells, size_t scale, int64_t* units);

}  // namespace tablecheck
