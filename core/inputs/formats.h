// Opens the reader for a format, wherever the bytes are.
#pragma once

#include <functional>
#include <string_view>

#include "core/readers/readers.h"
#include "tablecheck/v1/audit.pb.h"

namespace tablecheck {

inline bool IsColumnar(v1::TableFormat format) {
  return format == v1::TABLE_FORMAT_PARQUET || format == v1::TABLE_FORMAT_ARROW;
}

// From front to back.
OpenedReader OpenStream(v1::TableFormat format, ByteSource bytes, size_t max_disk_bytes,
                        const ReadContext& context);
// The descriptor must outlive the reader.
OpenedReader OpenExtent(v1::TableFormat format, int descriptor, Extent extent,
                        std::function<void(double)> on_progress, const ReadContext& context);

// `status` with the name of the file that it concerns.
absl::Status InFile(std::string_view name, const absl::Status& status);

}  // namespace tablecheck
