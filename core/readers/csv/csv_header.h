// Finds a CSV file's header, and with it the delimiter.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/readers/readers.h"

namespace tablecheck {

inline constexpr size_t kHeaderSearchBytes = 1 << 20;

struct CsvHeader {
  char delimiter = ',';
  std::vector<std::string> names;
  size_t begin = 0;
  size_t end = 0;  // Where the rows begin.
};

// `start` is the start of the file. If no line has all the wanted columns, this gives the line
// that comes closest, so that the caller can say which one is missing.
absl::StatusOr<CsvHeader> FindCsvHeader(std::string_view start, const ReadContext& context);

}  // namespace tablecheck
