// What an untyped cell is, by its own look. Nothing else decides this.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/values/cell.h"

namespace tablecheck {

// A value has its class in any spelling, even one that cannot be read until the caller says more.
enum class CellClass : uint8_t {
  kNumber,
  kDate,
  kTimestamp,
  kInstant,  // A timestamp with an offset.
  kTime,
  kBoolean,
  kCode,  // Digits with a leading zero.
  kMark,  // It may stand for a missing value.
  kWord,
};
inline constexpr size_t kCellClassCount = 9;

inline bool IsMoment(CellClass found) {
  return found >= CellClass::kDate && found <= CellClass::kInstant;
}

CellClass Classify(std::string_view text);
// For a cell that is not null.
CellClass Classify(const Cell& cell);

}  // namespace tablecheck
