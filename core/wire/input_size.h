// How large a request may be. A typed one is measured as compact JSON.
#pragma once

#include <cstddef>

#include "absl/status/status.h"

namespace tablecheck {

// For a strict tool's request, a question, and the arguments of a call over MCP.
inline constexpr size_t kMaxInputBytes = 1 << 20;
// For a request to any other tool, with its tables.
inline constexpr size_t kMaxLargeInputBytes = 64 << 20;

absl::Status InputTooLarge(size_t max_bytes = kMaxInputBytes);

// Only tables may make a request large, since each other field becomes an object many times its
// size. This is for one of at most `max_bytes` with more fields than kMaxInputBytes could hold.
absl::Status TooManyFields(size_t max_bytes);

}  // namespace tablecheck
