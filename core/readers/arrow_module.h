// All that needs Arrow.
#pragma once

#include "core/readers/readers.h"

namespace tablecheck {

struct ArrowModule {
  static constexpr const char* kName = "arrow";

  decltype(&OpenColumnarFile) open_file;
  decltype(&OpenColumnarStream) open_stream;
  absl::StatusOr<ByteSource> (*decompress)(ByteSource bytes, bool is_zstd);  // Or else gzip.
};

}  // namespace tablecheck
