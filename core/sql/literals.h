// What a literal means beside a column.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/sql/column_binder.h"
#include "core/sql/expression.h"

namespace tablecheck {

// A column and a literal in forms that can be compared. The vectors have one row.
struct Comparable {
  Operand operand;
  Vector value;
  // The next midnight, if the literal is a bare date and the column may have times of day.
  std::optional<Vector> next_day;
};

// `values` is not kMixed unless the literal is a number or a boolean, and the literal is not null.
// `is_bound` tells < and > from =. The result may borrow from `literal`.
absl::StatusOr<Comparable> MakeComparable(Operand values, const Expression& literal, bool is_bound,
                                          ColumnBinder& columns);

}  // namespace tablecheck
