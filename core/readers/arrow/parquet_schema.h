// What the columns of a Parquet file mean.
#pragma once

#include <parquet/metadata.h>

#include <vector>

#include "core/readers/arrow/projection.h"

namespace tablecheck {

// One for each field at the top of the schema. It may throw, as the Parquet library does.
std::vector<StoredColumn> ColumnsOf(const parquet::FileMetaData& footer);

}  // namespace tablecheck
