// What one run of a query has left to use.
#pragma once

#include <atomic>
#include <cstdint>

#include "absl/status/status.h"
#include "core/base/budget.h"
#include "core/base/work.h"

namespace tablecheck {

// Use from any thread.
class Job {
 public:
  // The pairs of rows that one run's joins may try, beyond one for each row that they are given.
  static constexpr int64_t kMaxPairs = 1'000'000'000;

  // `resources` must outlive it.
  explicit Job(const Resources& resources)
      : resources_(resources), budget_(resources.max_memory_bytes) {}

  absl::Status CountPairs(int64_t count);
  // Starts the count anew, for another run.
  void AllowPairs(int64_t count) { pairs_left_ = count; }
  int64_t pairs_left() const { return pairs_left_; }

  const Resources& resources() const { return resources_; }
  int threads() const { return resources_.threads; }
  Budget& budget() { return budget_; }

 private:
  const Resources& resources_;
  Budget budget_;
  std::atomic<int64_t> pairs_left_ = kMaxPairs;
};

}  // namespace tablecheck
