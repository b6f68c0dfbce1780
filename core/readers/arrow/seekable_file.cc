#include "core/readers/arrow/seekable_file.h"

#include <arrow/buffer.h>

#include "core/readers/arrow/arrow_stream.h"

namespace tablecheck {

absl::StatusOr<std::unique_ptr<SeekableFile>> SeekableFile::CopyOf(const ByteSource& bytes) {
  auto spool = std::make_unique<Spool>();
  TC_ASSIGN_OR_RETURN(const Extent extent, spool->Append(bytes));
  auto copy = std::make_unique<SeekableFile>(ColumnarFile{spool->descriptor(), extent});
  copy->spool_ = std::move(spool);
  return copy;
}

void SeekableFile::Advance(int64_t part, int64_t whole) {
  const std::scoped_lock lock(progress_mutex_);
  progress_ += part;
  if (whole > 0) file_.on_progress(static_cast<double>(progress_) / static_cast<double>(whole));
}

arrow::Result<int64_t> ArrowFile::Available(int64_t offset, int64_t size, bool may_be_short) const {
  if (offset < 0 || size < 0 || offset > file_.size() ||
      (!may_be_short && size > file_.size() - offset)) {
    return arrow::Status::Invalid("it points outside itself");
  }
  return std::min(size, file_.size() - offset);
}

arrow::Status ArrowFile::Fill(int64_t offset, int64_t size, void* out) const {
  const absl::StatusOr<size_t> read =
      file_.ReadAt(offset, std::span(static_cast<char*>(out), size));
  if (!read.ok()) return ToArrow(read.status());
  if (std::cmp_less(*read, size)) return arrow::Status::Invalid("it shrank while being read");
  return arrow::Status::OK();
}

arrow::Result<int64_t> ArrowFile::ReadAt(int64_t offset, int64_t size, bool may_be_short,
                                         void* out) {
  ARROW_ASSIGN_OR_RAISE(size, Available(offset, size, may_be_short));
  ARROW_RETURN_NOT_OK(Fill(offset, size, out));
  return size;
}

arrow::Result<ArrowFile::Bytes> ArrowFile::ReadAt(int64_t offset, int64_t size, bool may_be_short) {
  ARROW_ASSIGN_OR_RAISE(size, Available(offset, size, may_be_short));
  ARROW_ASSIGN_OR_RAISE(Bytes bytes, arrow::AllocateBuffer(size, &pool_));
  ARROW_RETURN_NOT_OK(Fill(offset, size, bytes->mutable_data()));
  return bytes;
}

arrow::Future<ArrowFile::Bytes> ArrowFile::ReadAsync(const arrow::io::IOContext& /*context*/,
                                                     int64_t offset, int64_t size,
                                                     bool may_be_short) {
  return arrow::Future<Bytes>::MakeFinished(ReadAt(offset, size, may_be_short));
}

}  // namespace tablecheck
