// A binary float counts as the shortest decimal that reads back to it.
#pragma once

#include <string>

#include "core/values/numeral.h"

namespace tablecheck {

// `value` must be finite. The units end in no zero, so the scale is negative for 1200.
ShortDecimal ShortestDecimal(double value);
ShortDecimal ShortestDecimal(float value);

// The same as text; otherwise "NaN", "inf" or "-inf".
std::string PrintFloat(double value);
std::string PrintFloat(float value);

}  // namespace tablecheck
