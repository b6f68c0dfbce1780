// Memory that grows with a table is charged before it is allocated.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "core/base/error.h"

namespace tablecheck {

// The limit of one job. Use from any thread.
class Budget {
 public:
  // Without a limit, for work that a request's own size bounds.
  Budget() = default;
  explicit Budget(size_t max_bytes) : max_bytes_(max_bytes) {}

  absl::Status Take(size_t bytes);
  void GiveBack(size_t bytes) { taken_bytes_ -= bytes; }

 private:
  size_t max_bytes_ = SIZE_MAX;
  std::atomic<size_t> taken_bytes_ = 0;
};

// The refusal for memory that the system would not give.
absl::Status AllocationFailed();
// Whether `status` is that one, or a budget's.
bool IsForLackOfMemory(const absl::Status& status);

// Bytes taken from a budget, which must outlive this, and given back with it.
class Charge {
 public:
  explicit Charge(Budget& budget) : budget_(&budget) {}
  Charge(Charge&& other) noexcept
      : budget_(other.budget_), bytes_(std::exchange(other.bytes_, 0)) {}
  Charge& operator=(Charge&& other) noexcept {
    std::swap(budget_, other.budget_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Charge() { budget_->GiveBack(bytes_); }

  absl::Status Add(size_t bytes) {
    TC_RETURN_IF_ERROR(budget_->Take(bytes));
    bytes_ += bytes;
    return absl::OkStatus();
  }
  // For something that was charged at one size and now has another.
  absl::Status Change(size_t old_bytes, size_t new_bytes) {
    if (new_bytes >= old_bytes) {
      return new_bytes > old_bytes ? Add(new_bytes - old_bytes) : absl::OkStatus();
    }
    const size_t freed = std::min(bytes_, old_bytes - new_bytes);
    budget_->GiveBack(freed);
    bytes_ -= freed;
    return absl::OkStatus();
  }
  Budget& budget() const { return *budget_; }

 private:
  Budget* budget_;
  size_t bytes_ = 0;
};

// An allocation that is charged to a budget. A large one grows in place, so the old and the new
// are never held together.
class ChargedBytes {
 public:
  explicit ChargedBytes(Budget& budget) : charge_(budget) {}
  ChargedBytes(ChargedBytes&& other) noexcept
      : charge_(std::move(other.charge_)),
        data_(std::exchange(other.data_, nullptr)),
        size_(std::exchange(other.size_, 0)) {}
  ChargedBytes& operator=(ChargedBytes&& other) noexcept {
    charge_ = std::move(other.charge_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~ChargedBytes();

  // Keeps the contents. The new bytes are not initialized.
  absl::Status GrowTo(size_t size);

  void* data() const { return data_; }
  size_t size() const { return size_; }
  Budget& budget() const { return charge_.budget(); }

 private:
  Charge charge_;
  void* data_ = nullptr;
  size_t size_ = 0;
};

// A vector of plain values that refuses to outgrow its budget.
template <typename T>
class Array {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit Array(Budget& budget) : bytes_(budget) {}

  absl::Status Reserve(size_t size) {
    if (size * sizeof(T) <= bytes_.size()) return absl::OkStatus();
    return bytes_.GrowTo(std::max(size * sizeof(T), bytes_.size() + bytes_.size() / 2));
  }
  absl::Status GrowTo(size_t size, T fill = {}) {
    if (size <= size_) return absl::OkStatus();
    TC_RETURN_IF_ERROR(Reserve(size));
    std::fill(data() + size_, data() + size, fill);
    size_ = size;
    return absl::OkStatus();
  }
  // There must be room reserved.
  void Append(T value) { data()[size_++] = value; }

  T* data() { return static_cast<T*>(bytes_.data()); }
  const T* data() const { return static_cast<const T*>(bytes_.data()); }
  T& operator[](size_t i) { return data()[i]; }
  const T& operator[](size_t i) const { return data()[i]; }
  std::span<T> all() { return {data(), size_}; }
  std::span<const T> all() const { return {data(), size_}; }
  size_t size() const { return size_; }
  Budget& budget() const { return bytes_.budget(); }

 private:
  ChargedBytes bytes_;
  size_t size_ = 0;
};

}  // namespace tablecheck
