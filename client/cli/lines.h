// Input of one JSON value a line, as `run --batch` and `mcp` take it.
#pragma once

#include <cstdint>
#include <istream>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace tablecheck::cli {

// `text` is a refusal if the line was too long to keep. Returning false stops the reading.
using LineSink =
    absl::FunctionRef<bool(int64_t number, const absl::StatusOr<std::string_view>& text)>;

// Hands over each line that is not blank, as soon as it has arrived. False if reading failed.
bool ForEachLine(std::istream& input, size_t max_line_bytes, LineSink sink);

}  // namespace tablecheck::cli
