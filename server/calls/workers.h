#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"

namespace tablecheck::server {

// Makes this thread give way to the listeners and the strict tools when cores are short.
void LowerThreadPriority();

// Threads that run checks, first come first served, so that the listeners stay responsive. The
// limit on calls in flight bounds the queue.
class Workers {
 public:
  using Job = absl::AnyInvocable<void()>;
  using Ticket = uint64_t;

  Workers(int count, bool gives_way);

  // A strict tool checks a request this small in less time than another thread takes to wake.
  static bool IsSmall(size_t request_bytes) { return request_bytes <= 2048; }

  Ticket Post(Job job);
  // Drops the job, unless it has begun.
  bool Withdraw(Ticket ticket);
  void AwaitIdle();

 private:
  void Serve(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::condition_variable finished_;
  std::map<Ticket, Job> jobs_;
  Ticket last_ticket_ = 0;
  int running_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace tablecheck::server
