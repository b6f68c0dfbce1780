// The record batches of Arrow's two IPC formats.
#pragma once

#include <arrow/record_batch.h>

#include <functional>
#include <memory>

#include "core/readers/arrow/projection.h"
#include "core/readers/arrow/seekable_file.h"

namespace tablecheck {

struct IpcBatches {
  Projection projection;
  // The next batch, or null at the end. Its first columns are the projection's sources. Nothing in
  // it has been validated.
  std::function<arrow::Result<std::shared_ptr<arrow::RecordBatch>>()> next;
};

// `pool` and `file` must outlive the result and its batches.
absl::StatusOr<IpcBatches> BatchesOfStream(ByteSource bytes, arrow::MemoryPool& pool,
                                           Columns& columns);
absl::StatusOr<IpcBatches> BatchesOfFile(SeekableFile& file, arrow::MemoryPool& pool,
                                         Columns& columns);

}  // namespace tablecheck
