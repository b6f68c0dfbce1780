// The checks that go on while later messages are answered.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "client/mcp/toolbox.h"

namespace tablecheck::mcp {

// Writes one message, which is one line of JSON. One call at a time, from any thread.
using Send = std::function<void(std::string_view message)>;

// Use from one thread. Its destructor waits for the calls that are left.
class RunningCalls {
 public:
  // It gives the response.
  using Task = std::function<std::string(const Oversight&)>;

  explicit RunningCalls(Send send) : send_(std::move(send)) {}

  void SendNow(std::string_view message);
  // `id` and `progress_token`, which may be empty, are JSON.
  void Start(std::string_view id, std::string progress_token, Task task);
  // The call's work stops, and nothing more is sent for it.
  void Cancel(std::string_view id);
  void CancelAll();
  // Cancels the calls that do not end in a moment.
  void Close();

 private:
  using Clock = std::chrono::steady_clock;

  struct Call {
    std::string id;
    std::string progress_token;
    Clock::time_point start = Clock::now();
    std::atomic<Clock::time_point> next_progress = start;
    std::atomic<double> fraction_read = -1;  // Negative if it is not known.
    std::atomic<bool> is_cancelled = false;
    bool is_done = false;
    std::jthread thread;
  };

  void Run(Call& call, const Task& task);
  void TellProgress(Call& call);

  Send send_;
  std::mutex mutex_;  // For sending, for `working_` and for each call's `is_done`.
  std::condition_variable changed_;
  int working_ = 0;
  std::list<Call> calls_;
};

}  // namespace tablecheck::mcp
