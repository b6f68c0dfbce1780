// Finds a CSV file's header, and with it the delimiter.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/readers/csv/first_lines.h"

namespace tablecheck {

// Those that a file may have, the likeliest first.
std::string PossibleDelimiters(const TextOptions& options);

// `start` is the start of the file. If no line has all the wanted columns, this gives the line
// that comes closest, so that the caller can say which one is missing.
absl::StatusOr<CsvLine> FindCsvHeader(std::string_view start, const ReadContext& context,
                                      bool is_sheet);

}  // namespace tablecheck
