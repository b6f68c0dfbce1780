// Knows every call in flight, and ends those that the server can no longer afford: for want of
// memory, of a peer that sends, or of time before it exits.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <mutex>
#include <optional>
#include <thread>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "server/calls/options.h"

namespace tablecheck::server {

// The refusal for a server that is at its limit of `what`.
absl::Status ServerBusy(std::string_view what);
// The refusal for a request that is over the options' max_request_bytes. No retry would mend that.
absl::Status TooLargeFor(const Options& options);

// Use from any thread. It must outlive its calls.
class Supervisor {
  using Clock = std::chrono::steady_clock;

 public:
  enum class Stop : uint8_t { kNone, kCancelled, kForMemory, kForShutdown };

  // One call's part in this.
  class Entry {
   public:
    explicit Entry(Supervisor& supervisor);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

    // Until Arrived, `give_up` may be called, once, from another thread.
    void AwaitRequest(bool may_be_large, absl::AnyInvocable<void(absl::Status)> give_up);
    // False if it has been given up, and then `give_up` ends the call.
    bool Arrived();
    // From now on it may be stopped to free memory.
    void StartWork() { is_working_ = true; }

    void Cancel() { StopFor(Stop::kCancelled); }
    // An error once its work should stop.
    absl::Status Interruption() const;

   private:
    friend class Supervisor;

    void StopFor(Stop reason);

    Supervisor& supervisor_;
    std::list<Entry*>::iterator place_;
    Clock::time_point start_ = Clock::now();
    // These three are under the supervisor's mutex.
    absl::AnyInvocable<void(absl::Status)> give_up_;
    bool may_be_large_ = false;
    // The resident size as it began, for as long as it has been the only call.
    std::optional<size_t> resident_before_;
    std::atomic<bool> is_working_ = false;
    std::atomic<Stop> stop_ = Stop::kNone;
  };

  explicit Supervisor(const Options& options);

  // Then nothing large should be taken on.
  bool is_short_of_memory() const { return is_short_of_memory_; }
  // Whether no call was left within that time.
  bool AwaitNoCalls(Clock::duration patience);
  void StopAll();

 private:
  void Watch(const std::stop_token& stop);
  // The resident size. Above `trim_bytes`, it is taken after freed memory has been given back.
  size_t MeasureMemory(size_t trim_bytes);
  // Whether to give up a call whose request is still arriving, and why.
  absl::Status JudgeArrival(Entry& call, bool lacks_room) const;
  void StopWork(bool stops_all);

  const Options& options_;
  std::atomic<bool> is_short_of_memory_ = false;
  Clock::time_point last_trim_;
  std::mutex mutex_;            // For the rest.
  std::list<Entry*> calls_;     // The oldest first.
  size_t resident_bytes_ = 0;   // When the watch last looked.
  bool has_had_calls_ = false;  // Since the watch last looked.
  bool is_dormant_ = false;
  bool is_stopping_ = false;
  std::condition_variable_any woken_;
  std::condition_variable emptied_;
  std::jthread watch_;
};

}  // namespace tablecheck::server
