// Totals among the rows of JSON or a typed file, as pandas' margins are.
#pragma once

#include "core/tables/table_file.h"

namespace tablecheck {

// Only a row with a word for a total is taken for one, since such a file's nulls are no blanks.
// Each run is of rows' numbers, from 0.
absl::StatusOr<OddLines> FindTotalRows(const TableFile& file, const Listing& listing,
                                       const Resources& resources);

}  // namespace tablecheck
