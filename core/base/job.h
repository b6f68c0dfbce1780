// What one check may use, and the signs that it must stop.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "absl/status/status.h"
#include "core/base/budget.h"

namespace tablecheck {

// Only running out of memory, disk or time can change a reply.
struct Resources {
  size_t max_memory_bytes = size_t{1} << 30;  // For what grows with the tables, and the reply.
  size_t max_disk_bytes = SIZE_MAX;           // For copies of piped or streamed files.
  int max_seconds = 600;                      // For a query, once its files have arrived.
  int threads = 1;                            // For files that can be read twice. Others get one.
  size_t piece_bytes = 256 << 10;
  std::function<bool()> is_cancelled = [] { return false; };  // Asked from any thread.
};

// Use from any thread.
class Job {
 public:
  // The pairs of rows that one run's joins may try, beyond one for each row that they are given.
  static constexpr int64_t kMaxPairs = 1'000'000'000;

  // `resources` must outlive it.
  explicit Job(const Resources& resources);

  // Fails once the job is cancelled or out of time. Call it for every batch.
  absl::Status Check() const;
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
  std::chrono::steady_clock::time_point deadline_;
  std::atomic<int64_t> pairs_left_ = kMaxPairs;
};

}  // namespace tablecheck
