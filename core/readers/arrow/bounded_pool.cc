#include "core/readers/arrow/bounded_pool.h"

#include "core/readers/arrow/arrow_stream.h"

namespace tablecheck {

arrow::Status BoundedPool::Charge(int64_t bytes) {
  const auto fits = [&] { return bytes <= max_bytes_ - held_bytes_; };
  if (!fits()) await_frees_();
  if (!fits()) return arrow::Status::OutOfMemory(kPastArrowLimit);
  held_bytes_ += bytes;
  return arrow::Status::OK();
}

arrow::Status BoundedPool::Allocate(int64_t size, int64_t alignment, uint8_t** out) {
  ARROW_RETURN_NOT_OK(Charge(size));
  arrow::Status status = arrow::system_memory_pool()->Allocate(size, alignment, out);
  if (!status.ok()) held_bytes_ -= size;
  return status;
}

arrow::Status BoundedPool::Reallocate(int64_t old_size, int64_t new_size, int64_t alignment,
                                      uint8_t** data) {
  ARROW_RETURN_NOT_OK(Charge(new_size - old_size));
  arrow::Status status =
      arrow::system_memory_pool()->Reallocate(old_size, new_size, alignment, data);
  if (!status.ok()) held_bytes_ -= new_size - old_size;
  return status;
}

void BoundedPool::Free(uint8_t* data, int64_t size, int64_t alignment) {
  arrow::system_memory_pool()->Free(data, size, alignment);
  held_bytes_ -= size;
}

}  // namespace tablecheck
