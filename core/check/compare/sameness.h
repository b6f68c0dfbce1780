// The one rule for "the same": it brings a claimed column and the result's to values that are equal
// just where the cells are the same.
#pragma once

#include "core/check/compare/column_values.h"

namespace tablecheck::query {

// What the cells of one part show. Those of all parts together say whether parts can be compared.
struct ColumnSigns {
  void Merge(const ColumnSigns& other);

  bool may_have_twins = false;
  bool may_be_inexact_key = false;  // See NameInexactKeys.
  // Among the result's keys, if the claim cannot tell the two apart.
  bool has_null_key = false;
  bool has_empty_key = false;
  int32_t computed_scale = 0;
  int32_t claimed_scale = 0;
};

// What a part must know of the others, so that its values are those that it has in the whole.
struct WholeColumn {
  // Of a key. While it is unset, twins go by their value.
  std::optional<bool> has_twins;
  int32_t computed_scale = 0;
  int32_t claimed_scale = 0;
};

struct Sameness {
  const Zone* zone = nullptr;
  Closeness closeness;
  bool is_key = false;
  bool is_diff = false;  // Then both sides are tables, and neither is read as the other's type.
  // Whether numbers such as 3.1 and 3.10 differ, where both sides have both. For a key they do.
  bool tells_twins = false;
  // If the columns are only a part. Then `tells_twins` tells all spellings apart.
  const WholeColumn* whole = nullptr;
};

// Both have one type.
struct Equated {
  ColumnValues claimed;
  Vector computed;
  bool has_twins = false;  // Whether `tells_twins` could matter.
  ColumnSigns signs;       // Only of a part.
};

// A refusal may have a claimed row.
absl::StatusOr<Equated> Equate(const Column& claimed, const Column& computed,
                               const Sameness& sameness, Job& job);

}  // namespace tablecheck::query
