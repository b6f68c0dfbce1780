// Batches that are kept on disk, and read again by column.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/spool.h"
#include "core/engine/vector.h"

namespace tablecheck {

// Use from any thread. It holds some tens of bytes for each batch.
class BatchFile {
 public:
  struct Place {
    Extent extent;
    uint32_t row_count = 0;
    uint32_t width = 0;
  };

  // It takes no number that is known only by its bounds.
  absl::StatusOr<Place> Append(const Batch& batch);
  // Its vectors own their text, and have no codes.
  absl::StatusOr<Batch> Read(const Place& place, std::span<const size_t> columns) const;

 private:
  std::mutex mutex_;
  Spool spool_;
};

}  // namespace tablecheck
