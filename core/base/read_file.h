#pragma once

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"

namespace tablecheck {

// The file's first `max_bytes`. "-" is standard input.
absl::StatusOr<std::string> ReadFile(const std::string& path, size_t max_bytes = 1 << 20);

// The refusal for a file that the system would not open or read, from errno.
absl::Status UnreadableFile(const std::string& path);

}  // namespace tablecheck
