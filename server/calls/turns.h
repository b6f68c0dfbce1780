#pragma once

#include <chrono>
#include <list>
#include <mutex>
#include <thread>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace tablecheck::server {

// Threads that wait for something in the order in which they came, so that those who need little
// of it cannot starve one who needs much.
class Turns {
 public:
  // Waits until it is this thread's turn and `take` gives true, or until `interruption` fails.
  absl::Status Await(absl::FunctionRef<bool()> take,
                     absl::FunctionRef<absl::Status()> interruption) {
    constexpr std::chrono::milliseconds kBetweenTries(5);
    std::unique_lock lock(mutex_);
    const auto place = waiting_.emplace(waiting_.end());
    absl::Status status;
    while (status.ok() && (place != waiting_.begin() || !take())) {
      lock.unlock();
      std::this_thread::sleep_for(kBetweenTries);
      status = interruption();
      lock.lock();
    }
    waiting_.erase(place);
    return status;
  }

 private:
  std::mutex mutex_;
  std::list<char> waiting_;
};

}  // namespace tablecheck::server
