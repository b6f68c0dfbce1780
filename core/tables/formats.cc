#include "core/tables/formats.h"

#include <array>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/base/error.h"

namespace tablecheck {
namespace {

ColumnarFormat ColumnarOf(v1::TableFormat format) {
  return format == v1::TABLE_FORMAT_PARQUET ? ColumnarFormat::kParquet : ColumnarFormat::kArrow;
}

}  // namespace

std::vector<std::string> FormatNames() {
  return {"csv", "tsv", "jsonl", "json", "parquet", "arrow", "xlsx", "md"};
}

v1::TableFormat FormatNamed(std::string_view name) {
  return FormatOfExtension(absl::StrCat("file.", name)).value();
}

std::string_view WithoutCompression(std::string_view path) {
  for (const std::string_view suffix : {".gz", ".zst", ".zstd"}) {
    if (absl::EndsWithIgnoreCase(path, suffix)) return path.substr(0, path.size() - suffix.size());
  }
  return path;
}

std::optional<v1::TableFormat> FormatOfExtension(std::string_view path) {
  constexpr auto kFormats = std::to_array<std::pair<std::string_view, v1::TableFormat>>({
      {".csv .tsv .tab .txt .psv", v1::TABLE_FORMAT_CSV},
      {".jsonl .ndjson", v1::TABLE_FORMAT_JSON_LINES},
      {".json", v1::TABLE_FORMAT_JSON},
      {".parquet .pq", v1::TABLE_FORMAT_PARQUET},
      {".arrow .arrows .feather .ipc", v1::TABLE_FORMAT_ARROW},
      {".xlsx .xlsm", v1::TABLE_FORMAT_XLSX},
      {".md .markdown", v1::TABLE_FORMAT_MARKDOWN},
  });
  for (const auto& [extensions, format] : kFormats) {
    for (const std::string_view extension : absl::StrSplit(extensions, ' ')) {
      if (absl::EndsWithIgnoreCase(WithoutCompression(path), extension)) return format;
    }
  }
  return std::nullopt;
}

OpenedReader OpenStream(v1::TableFormat format, ByteSource bytes, const ReadContext& context) {
  switch (format) {
    case v1::TABLE_FORMAT_CSV:
      return OpenMarkdownOrCsv(std::move(bytes), context);
    case v1::TABLE_FORMAT_MARKDOWN:
      return OpenMarkdown(std::move(bytes), context);
    case v1::TABLE_FORMAT_JSON_LINES:
      return OpenJsonLines(std::move(bytes), context);
    case v1::TABLE_FORMAT_JSON:
      return OpenJsonArray(std::move(bytes), context);
    default:
      return OpenColumnarStream(std::move(bytes), ColumnarOf(format), context);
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
  if (format == v1::TABLE_FORMAT_XLSX) return OpenWorkbook(descriptor, extent, context);
  return OpenStream(format, BytesOf(descriptor, extent, std::move(on_progress)), context);
}

ByteSource BytesOf(int descriptor, Extent extent, std::function<void(double)> on_progress) {
  return [descriptor, extent, tell = std::move(on_progress),
          offset = int64_t{0}](std::span<char> buffer) mutable {
    const absl::StatusOr<size_t> size = ReadExtent(descriptor, extent, offset, buffer);
    offset += static_cast<int64_t>(size.value_or(0));
    if (offset > 0) tell(static_cast<double>(offset) / static_cast<double>(extent.size));
    return size;
  };
}

}  // namespace tablecheck
