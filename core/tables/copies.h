// Finds the files of one table that have the same bytes.
#pragma once

#include <map>
#include <span>

#include "core/tables/table_file.h"

namespace tablecheck {

// For each copy, the position of the first file that it repeats. Those in other partitions, or with
// other sheets, are no copies.
absl::StatusOr<std::map<size_t, size_t>> FindCopies(std::span<const TableFile> files);

}  // namespace tablecheck
