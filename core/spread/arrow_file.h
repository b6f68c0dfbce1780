// A table that another process has handed over in Arrow's streaming format.
#pragma once

#include <string>
#include <string_view>

#include "core/tables/table_file.h"

namespace tablecheck::spread {

// It borrows the bytes. `name` is for errors.
TableFile ArrowFile(std::string_view bytes, const std::string& name, const FileOptions& options);

}  // namespace tablecheck::spread
