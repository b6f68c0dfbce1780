#include "core/base/budget.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "absl/strings/str_cat.h"

namespace tablecheck {
namespace {

constexpr std::string_view kMaxMemoryOption = "max_memory";

// From this size on, an allocation has pages of its own. Freeing it then really frees them, and
// huge pages spare a hash table most of its address translation.
constexpr size_t kMappedBytes = 1 << 20;

}  // namespace

absl::Status Budget::Take(size_t bytes) {
  size_t taken = taken_bytes_;
  while (bytes <= max_bytes_ - taken) {
    if (taken_bytes_.compare_exchange_weak(taken, taken + bytes)) return absl::OkStatus();
  }
  return Refusal(
      kLimitExceeded, "",
      absl::StrCat(
          "the groups, distinct values, held rows and listed discrepancies need more than ",
          max_bytes_ >> 20 > 0 ? absl::StrCat(max_bytes_ >> 20, " MiB")
                               : absl::StrCat(max_bytes_, " bytes"),
          "; ask about fewer, or raise"),
      {{kMaxMemoryOption}});
}

absl::Status AllocationFailed() {
  return Refusal(kLimitExceeded, "",
                 "the system has no more memory to give; ask about fewer groups or distinct "
                 "values, or free as much as",
                 {{kMaxMemoryOption}});
}

bool IsForLackOfMemory(const absl::Status& status) { return OptionsOf(status) == kMaxMemoryOption; }

ChargedBytes::~ChargedBytes() {
  if (size_ >= kMappedBytes) {
    munmap(data_, size_);
  } else {
    std::free(data_);
  }
}

absl::Status ChargedBytes::GrowTo(size_t size) {
  TC_RETURN_IF_ERROR(charge_.Add(size - size_));
  void* grown = nullptr;
  if (size < kMappedBytes) {
    grown = std::realloc(data_, size);
    if (grown == nullptr) return AllocationFailed();
  } else {
    grown = size_ >= kMappedBytes
                ? mremap(data_, size_, size, MREMAP_MAYMOVE)
                : mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (grown == MAP_FAILED) return AllocationFailed();
    madvise(grown, size, MADV_HUGEPAGE);
    if (size_ < kMappedBytes && data_ != nullptr) {
      std::memcpy(grown, data_, size_);
      std::free(data_);
    }
  }
  data_ = grown;
  size_ = size;
  return absl::OkStatus();
}

}  // namespace tablecheck
