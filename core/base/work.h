// What one call may use, and how its work is stopped.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <new>
#include <optional>

#include "absl/status/status.h"
#include "core/base/budget.h"

namespace tablecheck {

// Only running out of memory, disk or time can change a reply.
struct Resources {
  // For a request whose tables are inline. Each MiB that it begins after the first earns it more.
  static Resources Inline(size_t request_bytes) {
    const size_t further_mib = request_bytes == 0 ? 0 : (request_bytes - 1) >> 20;
    return {.max_memory_bytes = (64 + 7 * further_mib) << 20,
            .max_seconds = 5 + static_cast<int>(further_mib)};
  }

  size_t max_memory_bytes = size_t{1} << 30;  // For what grows with the tables, and the reply.
  size_t max_disk_bytes = SIZE_MAX;           // For all of its temporary files together.
  int max_seconds = 600;                      // Of work. Waiting for input is none.
  int threads = 1;                            // For files that can be read twice. Others get one.
  size_t piece_bytes = 256 << 10;
  // For one batch of Arrow or Parquet, where that is to be less than their own limit.
  std::optional<size_t> max_batch_bytes;
  // An error once nobody wants the result. It is asked very often, from any thread.
  std::function<absl::Status()> interruption = absl::OkStatus;
};

// Each thread works for at most one call, so that the innermost loop can ask whether to go on
// without being handed anything. Outside any, work is never stopped.
class Work {
 public:
  // `task` gives a Status or a StatusOr. Out of time, it may still give what it has.
  template <typename Task>
  static auto Run(const Resources& resources, Task task) -> decltype(task()) {
    Work work(resources);
    const Helper own(&work);
    auto result = Contain(task);
    if (!work.is_stopped_ || (result.ok() && work.is_out_of_time_)) return result;
    return work.reason_;
  }

  // Thrown by code that has no status to give, such as a comparison of numbers.
  struct Refused : std::exception {
    explicit Refused(absl::Status refusal) : status(std::move(refusal)) {}
    absl::Status status;
  };

  // Makes an error of that, of being stopped, or of having no memory.
  template <typename Task>
  static auto Contain(Task task) -> decltype(task()) {
    try {
      return task();
    } catch (const std::bad_alloc&) {
      return AllocationFailed();
    } catch (const Stopped&) {
      return Check();
    } catch (const Refused& refused) {
      return refused.status;
    }
  }

  // Once it has failed, it always will.
  static absl::Status Check();
  // The same for code that has no status to give, such as arithmetic. It throws, as allocation may.
  static void Poll();
  // For a loop whose steps are usually too short for that.
  static void PollSometimes() {
    if (++poll_count % 32 == 0) Poll();
  }

  static Work* current() { return own_work; }
  static const Resources& resources();
  // Counts the bytes of temporary files, and refuses to pass their limit.
  absl::Status TakeDisk(size_t bytes);
  void GiveBackDisk(size_t bytes) { disk_bytes_ -= bytes; }

  // While it lasts, this thread works for `work`, which may be null.
  class Helper {
   public:
    explicit Helper(Work* work) : earlier_(std::exchange(own_work, work)) {}
    Helper(const Helper&) = delete;
    Helper& operator=(const Helper&) = delete;
    ~Helper() { own_work = earlier_; }

   private:
    Work* earlier_;
  };

  // While it lasts, no working time passes.
  class Wait {
   public:
    Wait();
    Wait(const Wait&) = delete;
    Wait& operator=(const Wait&) = delete;
    ~Wait();

   private:
    int64_t start_;
  };

 private:
  struct Stopped : std::exception {};

  explicit Work(const Resources& resources);
  bool MustStop();

  static inline thread_local Work* own_work = nullptr;
  static inline thread_local uint32_t poll_count = 0;

  const Resources& resources_;
  std::atomic<int64_t> deadline_;  // In nanoseconds.
  std::atomic<size_t> disk_bytes_ = 0;
  std::atomic<bool> is_stopped_ = false;
  std::mutex mutex_;  // For setting the rest, once.
  absl::Status reason_;
  bool is_out_of_time_ = false;
};

}  // namespace tablecheck
