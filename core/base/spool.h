// A temporary file that has no name, for bytes that must be read twice or out of order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/work.h"

namespace tablecheck {

// A part of a file.
struct Extent {
  int64_t start = 0;
  int64_t size = 0;
};

// Fills the buffer from `offset` in the extent, unless that ends first, and says how much it read.
absl::StatusOr<size_t> ReadExtent(int descriptor, Extent extent, int64_t offset,
                                  std::span<char> buffer);

// Its bytes count against the disk of the Work that made it, which must outlive it.
class Spool {
 public:
  Spool() = default;
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  // Calls `read` until it gives 0 bytes.
  absl::StatusOr<Extent> Append(absl::FunctionRef<absl::StatusOr<size_t>(std::span<char>)> read);
  absl::StatusOr<Extent> Append(std::string_view bytes);
  int descriptor() const { return descriptor_; }

 private:
  Work* work_ = Work::current();
  int descriptor_ = -1;
  int64_t size_ = 0;
};

}  // namespace tablecheck
