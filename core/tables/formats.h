// Tells a file's format, and opens its reader wherever the bytes are.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/readers/readers.h"
#include "tablecheck/v1/audit.pb.h"

namespace tablecheck {

inline bool IsColumnar(v1::TableFormat format) {
  return format == v1::TABLE_FORMAT_PARQUET || format == v1::TABLE_FORMAT_ARROW;
}

std::vector<std::string> FormatNames();
// For one of those names.
v1::TableFormat FormatNamed(std::string_view name);
std::optional<v1::TableFormat> FormatOfExtension(std::string_view path);
std::string_view WithoutCompression(std::string_view path);

// From front to back, which a workbook cannot be.
OpenedReader OpenStream(v1::TableFormat format, ByteSource bytes, const ReadContext& context);
// The descriptor must outlive these.
OpenedReader OpenExtent(v1::TableFormat format, int descriptor, Extent extent,
                        std::function<void(double)> on_progress, const ReadContext& context);
ByteSource BytesOf(int descriptor, Extent extent, std::function<void(double)> on_progress);

// `status` with the name of the file that it concerns.
absl::Status InFile(std::string_view name, const absl::Status& status);

}  // namespace tablecheck
