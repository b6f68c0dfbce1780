// What pandas says of a table that its schema does not.
#pragma once

#include <arrow/type_fwd.h>

#include <map>
#include <optional>
#include <string>

#include "core/engine/vector.h"

namespace tablecheck {

// A named index of evenly spaced integers, of which pandas stores only the ends and the step.
struct RangeIndex {
  Int128 row_count() const;
  // The rows lie within row_count().
  Vector Rows(int64_t first_row, size_t count) const;

  std::string name;
  int64_t start = 0;
  int64_t stop = 0;
  int64_t step = 1;  // Never 0.
};

struct PandasMetadata {
  // Empty if `metadata` is null or has nothing from pandas.
  static PandasMetadata Of(const arrow::KeyValueMetadata* metadata);

  std::optional<RangeIndex> range_index;
  // By column, the types that may be stored as a number or a time and are neither.
  std::map<std::string, std::string, std::less<>> disguised_types;
};

}  // namespace tablecheck
