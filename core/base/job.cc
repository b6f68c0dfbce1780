#include "core/base/job.h"

#include "absl/strings/str_cat.h"
#include "core/base/error.h"

namespace tablecheck {

Job::Job(const Resources& resources)
    : resources_(resources),
      budget_(resources.max_memory_bytes),
      deadline_(std::chrono::steady_clock::now() + std::chrono::seconds(resources.max_seconds)) {}

absl::Status Job::Check() const {
  if (resources_.is_cancelled()) return absl::CancelledError("the call was cancelled");
  if (std::chrono::steady_clock::now() < deadline_) return absl::OkStatus();
  return Refusal(kLimitExceeded, "",
                 absl::StrCat("the query needs more than ", resources_.max_seconds,
                              " s of working time; ask for less, or raise"),
                 {{"max_seconds"}});
}

absl::Status Job::CountPairs(int64_t count) {
  if (pairs_left_.fetch_sub(count) >= count) return Check();
  return Refusal(kLimitExceeded, "",
                 absl::StrCat("the joins would try over ", kMaxPairs,
                              " pairs of rows; is an equality between two tables missing?"));
}

}  // namespace tablecheck
