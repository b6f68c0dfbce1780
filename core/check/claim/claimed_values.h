// A claimed cell is read as the type of what it claims.
#pragma once

#include "core/check/claim/claim.h"

namespace tablecheck::query {

// What a cell may be besides a value of its type. Anything else is refused, with its row.
struct Leave {
  bool for_totals = false;
  bool for_anything = false;
};

// Sets the column's values and oddities.
absl::Status ReadAs(Type type, Leave leave, ClaimedColumn& column, Job& job);

// Empty text as null.
Vector WithoutEmptyText(const Vector& texts);

}  // namespace tablecheck::query
