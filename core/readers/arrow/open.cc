// Chooses the reader for a columnar file or stream.
#include "core/readers/arrow/ipc_reader.h"
#include "core/readers/arrow/parquet_reader.h"
#include "core/readers/byte_stream.h"
#include "core/readers/readers.h"

namespace tablecheck {
namespace {

constexpr std::string_view kIpcFileSignature = "ARROW1";

ByteSource FrontToBack(std::shared_ptr<SeekableFile> file) {
  return [file = std::move(file),
          offset = int64_t{0}](std::span<char> buffer) mutable -> absl::StatusOr<size_t> {
    TC_ASSIGN_OR_RETURN(const size_t size, file->ReadAt(offset, buffer));
    offset += static_cast<int64_t>(size);
    file->Advance(static_cast<int64_t>(size), file->size());
    return size;
  };
}

}  // namespace

OpenedReader OpenColumnarFile(const ColumnarFile& file, const ReadContext& context) {
  auto opened = std::make_unique<SeekableFile>(file);
  if (file.format == ColumnarFormat::kParquet) {
    return OpenParquet(std::move(opened), context.columns);
  }
  std::string start(kIpcFileSignature.size(), '\0');
  TC_RETURN_IF_ERROR(opened->ReadAt(0, start).status());
  if (start == kIpcFileSignature) return OpenIpcFile(std::move(opened), context.columns);
  return OpenIpcStream(FrontToBack(std::move(opened)), context.columns);
}

OpenedReader OpenColumnarStream(ByteSource bytes, ColumnarFormat format,
                                const ReadContext& context) {
  if (format == ColumnarFormat::kArrow) {
    std::string start(kIpcFileSignature.size(), '\0');
    TC_ASSIGN_OR_RETURN(bytes, Peeked(std::move(bytes), start));
    if (start != kIpcFileSignature) return OpenIpcStream(std::move(bytes), context.columns);
  }
  TC_ASSIGN_OR_RETURN(auto copy, SeekableFile::CopyOf(bytes));
  const auto open = format == ColumnarFormat::kParquet ? OpenParquet : OpenIpcFile;
  return open(std::move(copy), context.columns);
}

}  // namespace tablecheck
