#include "core/inputs/formats.h"

#include <string>
#include <utility>

#include "core/base/error.h"

namespace tablecheck {
namespace {

ColumnarFormat ColumnarOf(v1::TableFormat format) {
  return format == v1::TABLE_FORMAT_PARQUET ? ColumnarFormat::kParquet : ColumnarFormat::kArrow;
}

}  // namespace

OpenedReader OpenStream(v1::TableFormat format, ByteSource bytes, size_t max_disk_bytes,
                        const ReadContext& context) {
  switch (format) {
    case v1::TABLE_FORMAT_CSV:
      return OpenCsv(std::move(bytes), context);
    case v1::TABLE_FORMAT_JSON_LINES:
      return OpenJsonLines(std::move(bytes), context);
    case v1::TABLE_FORMAT_JSON:
      return OpenJsonArray(std::move(bytes), context);
    default:
      return OpenColumnarStream(std::move(bytes), ColumnarOf(format), max_disk_bytes, context);
  }
}

absl::Status InFile(std::string_view name, const absl::Status& status) {
  // The end of a long path says the most, and the reason must still fit in the message.
  constexpr size_t kMaxNameBytes = 200;
  if (name.size() <= kMaxNameBytes) return Within(name, status);
  return Within("..." + std::string(name.substr(name.size() - kMaxNameBytes)), status);
}

OpenedReader OpenExtent(v1::TableFormat format, int descriptor, Extent extent,
                        std::function<void(double)> on_progress, const ReadContext& context) {
  if (IsColumnar(format)) {
    return OpenColumnarFile({descriptor, extent, ColumnarOf(format), std::move(on_progress)},
                            context);
  }
  const auto bytes = [=, offset = int64_t{0}](std::span<char> buffer) mutable {
    const absl::StatusOr<size_t> size = ReadExtent(descriptor, extent, offset, buffer);
    offset += static_cast<int64_t>(size.value_or(0));
    return size;
  };
  return OpenStream(format, bytes, 0, context);
}

}  // namespace tablecheck
