// Undoes what was done to a text file's bytes.
#pragma once

#include <string>

#include "core/readers/readers.h"

namespace tablecheck {

// `bytes` as they are, unless they start with gzip's signature, which no text does.
absl::StatusOr<ByteSource> Gunzipped(ByteSource bytes);

// `encoding` is a name that iconv knows.
absl::StatusOr<ByteSource> AsUtf8(ByteSource bytes, const std::string& encoding);

}  // namespace tablecheck
