// Undoes what was done to a text file's bytes.
#pragma once

#include <string>

#include "core/readers/readers.h"

namespace tablecheck {

// `bytes` as they are, unless they start with the signature of gzip or Zstandard, as no text does.
absl::StatusOr<ByteSource> Decompressed(ByteSource bytes);

// `encoding` is a name that iconv knows.
absl::StatusOr<ByteSource> AsUtf8(ByteSource bytes, const std::string& encoding);

// CSV whose quoted fields have \" and \\, as CSV that doubles its quotes.
ByteSource WithDoubledQuotes(ByteSource bytes, std::string delimiters);

}  // namespace tablecheck
