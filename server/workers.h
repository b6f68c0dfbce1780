#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"

namespace tablecheck::server {

// Threads that run checks, first come first served, so that the listeners stay responsive. The
// limit on calls in flight bounds the queue.
class Workers {
 public:
  using Job = absl::AnyInvocable<void()>;

  explicit Workers(int count) {
    for (int i = 0; i < count; ++i) {
      threads_.emplace_back([this](const std::stop_token& stop) { Work(stop); });
    }
  }

  // Checking a request this small costs less than handing it to another thread.
  static bool IsSmall(size_t request_bytes) { return request_bytes <= 2048; }

  void Post(Job job) {
    ++unfinished_;
    {
      const std::scoped_lock lock(mutex_);
      jobs_.push_back(std::move(job));
    }
    posted_.notify_one();
  }

  void AwaitIdle() const {
    while (const int count = unfinished_) unfinished_.wait(count);
  }

 private:
  void Work(const std::stop_token& stop) {
    while (Job job = Take(stop)) {
      std::exchange(job, nullptr)();
      --unfinished_;
      unfinished_.notify_all();
    }
  }

  Job Take(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!posted_.wait(lock, stop, [&] { return !jobs_.empty(); })) return nullptr;
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

  std::atomic<int> unfinished_ = 0;
  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<Job> jobs_;
  std::vector<std::jthread> threads_;
};

}  // namespace tablecheck::server
