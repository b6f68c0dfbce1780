// Turns Arrow's values into cells. Dates and times become ISO text, as a CSV file would have them.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <deque>
#include <string>

#include "core/values/cell.h"

namespace tablecheck {

bool HasCells(const std::shared_ptr<arrow::DataType>& type);

// Where cells go. They borrow from the array and from `texts`.
struct CellOutput {
  Cell* first;
  size_t stride;
  std::deque<std::string>& texts;
};

// Writes `count` cells, from array[begin] on, and leaves the nulls alone. The array must be valid,
// and of a type that HasCells. Text may be any bytes.
void ReadCells(const arrow::Array& array, int64_t begin, int64_t count, CellOutput out);

}  // namespace tablecheck
