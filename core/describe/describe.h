// Describes the tables in files, read as a query would read them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/describe/description.h"
#include "core/tables/local_paths.h"

namespace tablecheck::describe {

// Each path is a table, except that a workbook or a database is one for each of its own. Only the
// reading options of `question` count. A table or a column that is refused has its own error.
absl::StatusOr<std::vector<TableDescription>> DescribeFiles(std::span<const std::string> paths,
                                                            const v1::QueryQuestion& question,
                                                            const FileAccess& access,
                                                            Resources resources);

}  // namespace tablecheck::describe
