// Reading from a ByteSource.
#pragma once

#include "core/base/error.h"
#include "core/readers/readers.h"

namespace tablecheck {

// Fills `start` with the first bytes, or shrinks it, and gives a source that still has them.
absl::StatusOr<ByteSource> Peeked(ByteSource bytes, std::string& start);

// Moves the start of `text` to `buffer`, and says how much.
size_t MoveInto(std::span<char> buffer, std::string& text);

// Reads until the buffer is full or the source ends.
absl::StatusOr<size_t> ReadFully(const ByteSource& bytes, std::span<char> buffer);

}  // namespace tablecheck
