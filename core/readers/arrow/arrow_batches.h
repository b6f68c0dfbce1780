// Record batches from Parquet and Arrow IPC, cut down to the wanted columns and safe to read.
#pragma once

#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>

#include <functional>
#include <memory>

#include "core/readers/byte_stream.h"
#include "core/readers/readers.h"

namespace tablecheck {

class Batches {
 public:
  using Batch = std::shared_ptr<arrow::RecordBatch>;

  static absl::StatusOr<std::unique_ptr<Batches>> FromStream(ByteSource bytes, Columns& columns);
  static absl::StatusOr<std::unique_ptr<Batches>> FromFile(const ColumnarFile& file,
                                                           Columns& columns);

  // Null at the end. A batch must not outlive this object.
  absl::StatusOr<Batch> Next();

  // The memory taken by the batches that are alive.
  int64_t held_bytes() const { return pool_.bytes_allocated(); }
  // The columns that are read, each once.
  const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }
  // The position in schema() of each wanted column.
  const std::vector<int>& positions() const { return positions_; }

 private:
  absl::Status Choose(const arrow::Schema& whole, Columns& columns);
  absl::Status OpenStream(ByteSource bytes, Columns& columns);
  absl::Status OpenIpcFile(const std::shared_ptr<arrow::io::RandomAccessFile>& input,
                           const ColumnarFile& file, Columns& columns);
  absl::Status OpenParquet(const std::shared_ptr<arrow::io::RandomAccessFile>& input,
                           const ColumnarFile& file, Columns& columns);

  arrow::ProxyMemoryPool own_bytes_{arrow::system_memory_pool()};
  arrow::CappedMemoryPool pool_{&own_bytes_, kMaxArrowBytes};
  std::vector<int> fields_;  // Where schema()'s columns stand in the source's, ascending.
  std::vector<int> positions_;
  std::shared_ptr<arrow::Schema> schema_;
  bool has_run_dry_ = false;
  std::function<arrow::Result<Batch>()> next_;
};

}  // namespace tablecheck
