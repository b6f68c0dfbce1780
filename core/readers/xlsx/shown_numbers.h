// A number as its cell's format shows it.
#pragma once

#include <string>
#include <string_view>

#include "core/readers/xlsx/workbook.h"
#include "core/values/decimal.h"

namespace tablecheck {

struct ShownNumber {
  // With a point and commas, whatever the reader's locale has. Empty if the format hides it.
  std::string text;
  int shift = 0;  // The digits are those of the stored number times 10 to this power.
};

ShownNumber ShowNumber(const Rational& stored, const CellStyle& style, const Workbook& book);

}  // namespace tablecheck
