// Chooses the reader for a columnar file or stream.
#include <arrow/io/compressed.h>
#include <arrow/memory_pool.h>
#include <arrow/util/compression.h>

#include "core/readers/arrow/arrow_stream.h"
#include "core/readers/arrow/ipc_reader.h"
#include "core/readers/arrow/parquet_reader.h"
#include "core/readers/arrow_module.h"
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

OpenedReader ReaderOfFile(const ColumnarFile& file, const ReadContext& context) {
  auto opened = std::make_unique<SeekableFile>(file);
  if (file.format == ColumnarFormat::kParquet) {
    return OpenParquet(std::move(opened), context.columns, context.kept_index);
  }
  std::string start(kIpcFileSignature.size(), '\0');
  TC_RETURN_IF_ERROR(opened->ReadAt(0, start).status());
  if (start == kIpcFileSignature) return OpenIpcFile(std::move(opened), context.columns);
  return OpenIpcStream(FrontToBack(std::move(opened)), context.columns);
}

OpenedReader ReaderOfStream(ByteSource bytes, ColumnarFormat format, const ReadContext& context) {
  if (format == ColumnarFormat::kArrow) {
    std::string start(kIpcFileSignature.size(), '\0');
    TC_ASSIGN_OR_RETURN(bytes, Peeked(std::move(bytes), start));
    if (start != kIpcFileSignature) return OpenIpcStream(std::move(bytes), context.columns);
  }
  TC_ASSIGN_OR_RETURN(auto copy, SeekableFile::CopyOf(bytes));
  return format == ColumnarFormat::kParquet ? OpenParquet(std::move(copy), context.columns)
                                            : OpenIpcFile(std::move(copy), context.columns);
}

absl::StatusOr<ByteSource> Decompress(ByteSource whole, bool is_zstd) {
  TC_ASSIGN_FROM_ARROW(
      const std::shared_ptr<arrow::util::Codec> codec,
      arrow::util::Codec::Create(is_zstd ? arrow::Compression::ZSTD : arrow::Compression::GZIP));
  arrow::MemoryPool* pool = arrow::system_memory_pool();
  TC_ASSIGN_FROM_ARROW(const auto stream,
                       arrow::io::CompressedInputStream::Make(
                           codec.get(), ToInputStream(std::move(whole), pool), pool));
  return [codec, stream](std::span<char> buffer) -> absl::StatusOr<size_t> {
    return FromArrow(stream->Read(static_cast<int64_t>(buffer.size()), buffer.data()));
  };
}

}  // namespace

extern "C" const ArrowModule tablecheck_arrow{ReaderOfFile, ReaderOfStream, Decompress};

}  // namespace tablecheck
