// Faults that Arrow's CSV parser would read past without a word.
#pragma once

#include <optional>
#include <string_view>

#include "absl/status/status.h"

namespace tablecheck {

struct CsvFault {
  size_t offset;
  absl::Status status;
};

// The first in `rows`, which starts with a row. `header` is the header's line without its end, or
// empty if a row may equal it.
std::optional<CsvFault> FindCsvFault(std::string_view rows, char delimiter,
                                     std::string_view header);

// Refuses a file whose start shows that it is no CSV at all.
absl::Status CheckIsNotAnotherFormat(std::string_view start);

}  // namespace tablecheck
