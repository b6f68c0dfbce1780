// The one rule for "the same": it brings a claimed column and the result's to values that are equal
// just where the cells are the same.
#pragma once

#include "core/check/compare/column_values.h"

namespace tablecheck::query {

struct Sameness {
  const Zone* zone = nullptr;
  Closeness closeness;
  bool is_key = false;
  bool is_diff = false;  // Then both sides are tables, and neither is read as the other's type.
  // Whether numbers such as 3.1 and 3.10 differ, where both sides have both. For a key they do.
  bool tells_twins = false;
};

// Both have one type.
struct Equated {
  ColumnValues claimed;
  Vector computed;
  bool has_twins = false;  // Whether `tells_twins` could matter.
};

// A refusal may have a claimed row.
absl::StatusOr<Equated> Equate(const Column& claimed, const Column& computed,
                               const Sameness& sameness, Job& job);

}  // namespace tablecheck::query
