#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/result.h>
#include <arrow/util/future.h>

#include <memory>
#include <mutex>

#include "core/readers/readers.h"

namespace tablecheck {

// Bytes that can be read at any offset, from any thread.
class SeekableFile {
 public:
  explicit SeekableFile(ColumnarFile file) : file_(std::move(file)) {}
  // Reads `bytes` to their end, into a temporary file that has no name.
  static absl::StatusOr<std::unique_ptr<SeekableFile>> CopyOf(const ByteSource& bytes);

  // Fills the buffer, unless the file ends first, and says how much it read.
  absl::StatusOr<size_t> ReadAt(int64_t offset, std::span<char> buffer) const {
    return ReadExtent(file_.descriptor, file_.extent, offset, buffer);
  }
  // Says that another `part` of the `whole`, in any unit, has been read.
  void Advance(int64_t part, int64_t whole);

  int64_t size() const { return file_.extent.size; }

 private:
  ColumnarFile file_;
  std::unique_ptr<Spool> spool_;  // If it is a copy.
  std::mutex progress_mutex_;
  int64_t progress_ = 0;
};

// One thread's way for Arrow to read a file. Its asynchronous reads are over when they return. Left
// to Arrow's own threads, they would free into `pool` at some later time, when it may be gone.
class ArrowFile final : public arrow::io::RandomAccessFile {
 public:
  using Bytes = std::shared_ptr<arrow::Buffer>;

  ArrowFile(const SeekableFile& file, arrow::MemoryPool& pool) : file_(file), pool_(pool) {}

  using RandomAccessFile::ReadAsync;
  arrow::Result<int64_t> ReadAt(int64_t offset, int64_t size, bool may_be_short,
                                void* out) override;
  arrow::Result<Bytes> ReadAt(int64_t offset, int64_t size, bool may_be_short) override;
  arrow::Future<Bytes> ReadAsync(const arrow::io::IOContext& context, int64_t offset, int64_t size,
                                 bool may_be_short) override;

  // Arrow calls these shorter forms too.
  arrow::Result<int64_t> ReadAt(int64_t offset, int64_t size, void* out) override {
    return ReadAt(offset, size, /*may_be_short=*/true, out);
  }
  arrow::Result<Bytes> ReadAt(int64_t offset, int64_t size) override {
    return ReadAt(offset, size, /*may_be_short=*/true);
  }
  arrow::Future<Bytes> ReadAsync(const arrow::io::IOContext& context, int64_t offset,
                                 int64_t size) override {
    return ReadAsync(context, offset, size, /*may_be_short=*/true);
  }

  arrow::Result<int64_t> GetSize() override { return file_.size(); }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  // Neither format's reader keeps a position in the file.
  arrow::Result<int64_t> Read(int64_t, void*) override { return NoPosition(); }
  arrow::Result<Bytes> Read(int64_t) override { return NoPosition(); }
  arrow::Result<int64_t> Tell() const override { return NoPosition(); }
  arrow::Status Seek(int64_t) override { return NoPosition(); }

 private:
  static arrow::Status NoPosition() { return arrow::Status::NotImplemented("a file position"); }
  // How much of a range the file has.
  arrow::Result<int64_t> Available(int64_t offset, int64_t size, bool may_be_short) const;
  arrow::Status Fill(int64_t offset, int64_t size, void* out) const;

  const SeekableFile& file_;
  arrow::MemoryPool& pool_;
};

}  // namespace tablecheck
