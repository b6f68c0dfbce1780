#pragma once

#include <arrow/memory_pool.h>

#include <atomic>
#include <functional>

#include "core/readers/arrow/arrow_stream.h"

namespace tablecheck {

// Refuses, before allocating, to hold more than MaxArrowBytes(). It must outlive all that it gave
// out, so whatever allocates from it is declared after it and never runs on one of Arrow's threads.
class BoundedPool final : public arrow::MemoryPool {
 public:
  // Before a refusal, `await_frees` waits for the memory that other threads are about to give back.
  explicit BoundedPool(std::function<void()> await_frees = [] {})
      : await_frees_(std::move(await_frees)) {}

  using MemoryPool::Allocate;
  using MemoryPool::Free;
  using MemoryPool::Reallocate;
  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override;
  arrow::Status Reallocate(int64_t old_size, int64_t new_size, int64_t alignment,
                           uint8_t** data) override;
  void Free(uint8_t* data, int64_t size, int64_t alignment) override;

  int64_t bytes_allocated() const override { return held_bytes_; }
  int64_t total_bytes_allocated() const override { return 0; }
  int64_t num_allocations() const override { return 0; }
  std::string backend_name() const override { return "bounded"; }

 private:
  arrow::Status Charge(int64_t bytes);

  int64_t max_bytes_ = MaxArrowBytes();
  std::function<void()> await_frees_;
  std::atomic<int64_t> held_bytes_ = 0;  // Any thread frees, but one at a time allocates.
};

}  // namespace tablecheck
