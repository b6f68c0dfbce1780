#include "server/calls/supervisor.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <ranges>
#include <vector>

#include "absl/base/config.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"

namespace tablecheck::server {
namespace {

// A core can touch about 10 MiB of new memory in this time.
constexpr std::chrono::milliseconds kTick(4);
constexpr std::chrono::milliseconds kBetweenTrims(20);
constexpr int kTicksBeforeDormant = 250;

size_t ResidentBytes() {
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
  return 0;  // Most of it would be the sanitizer's own.
#else
  size_t pages = 0;
  size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
#endif
}

// Left alone, malloc keeps up to 64 MiB of freed memory at the end of each of eight arenas a core,
// where it cannot be made to give it back.
void BoundFreedMemory(size_t max_bytes) {
  constexpr int kKeptBytes = 12 << 20;
  mallopt(M_MMAP_THRESHOLD, kKeptBytes / 2);
  mallopt(M_TRIM_THRESHOLD, kKeptBytes);
  mallopt(M_ARENA_MAX, static_cast<int>(max_bytes / 8 / kKeptBytes));
}

}  // namespace

absl::Status ServerBusy(std::string_view what) {
  return Refusal(kServerBusy, "",
                 absl::StrCat("the server is at its limit of ", what, "; try again"));
}

Supervisor::Entry::Entry(Supervisor& supervisor) : supervisor_(supervisor) {
  const std::scoped_lock lock(supervisor.mutex_);
  place_ = supervisor.calls_.insert(supervisor.calls_.end(), this);
  supervisor.has_had_calls_ = true;
  if (supervisor.is_stopping_) StopFor(Stop::kForShutdown);
  if (supervisor.is_dormant_) supervisor.woken_.notify_one();
}

Supervisor::Entry::~Entry() {
  const std::scoped_lock lock(supervisor_.mutex_);
  supervisor_.calls_.erase(place_);
  if (supervisor_.calls_.empty()) supervisor_.emptied_.notify_all();
}

void Supervisor::Entry::AwaitRequest(absl::AnyInvocable<void(absl::Status)> give_up) {
  const std::scoped_lock lock(supervisor_.mutex_);
  give_up_ = std::move(give_up);
}

bool Supervisor::Entry::Arrived() {
  const std::scoped_lock lock(supervisor_.mutex_);
  return std::exchange(give_up_, nullptr) != nullptr;
}

void Supervisor::Entry::StopFor(Stop reason) {
  Stop none = Stop::kNone;
  stop_.compare_exchange_strong(none, reason);
}

absl::Status Supervisor::Entry::Interruption() const {
  switch (stop_.load(std::memory_order_relaxed)) {
    case Stop::kNone:
      return absl::OkStatus();
    case Stop::kCancelled:
      return absl::CancelledError("the call was cancelled");
    case Stop::kForMemory:
      return ServerBusy("memory");
    default:
      return Refusal(kNoServer, "", "the server is shutting down");
  }
}

Supervisor::Supervisor(const Options& options) : options_(options) {
  BoundFreedMemory(options.max_resident_bytes());
  watch_ = std::jthread([this](const std::stop_token& stop) { Watch(stop); });
}

bool Supervisor::AwaitNoCalls(Clock::duration patience) {
  std::unique_lock lock(mutex_);
  return emptied_.wait_for(lock, patience, [&] { return calls_.empty(); });
}

void Supervisor::StopAll() {
  const std::scoped_lock lock(mutex_);
  is_stopping_ = true;
  for (Entry* call : calls_) call->StopFor(Stop::kForShutdown);
}

size_t Supervisor::ExcessMemory() {
  const size_t limit = options_.max_resident_bytes();
  size_t resident = ResidentBytes();
  if (resident > limit && Clock::now() - last_trim_ > kBetweenTrims) {
    is_short_of_memory_ = true;
    malloc_trim(0);
    last_trim_ = Clock::now();
    resident = ResidentBytes();
  }
  is_short_of_memory_ = resident > limit;
  return resident - std::min(resident, limit);
}

// The newest has the least to lose. Unless it is urgent, one must have ended before the next goes.
void Supervisor::StopWork(bool stops_all) {
  for (Entry* call : calls_ | std::views::reverse) {
    if (!call->is_working_) continue;
    call->StopFor(Stop::kForMemory);
    if (!stops_all) return;
  }
}

void Supervisor::Watch(const std::stop_token& stop) {
  const std::chrono::seconds peer_timeout(options_.peer_timeout_seconds);
  for (int idle_ticks = 0; !stop.stop_requested(); std::this_thread::sleep_for(kTick)) {
    const size_t excess = ExcessMemory();
    std::unique_lock lock(mutex_);
    // A request's size is not known until all of it is here, but a small one is here at once.
    std::vector<std::pair<absl::AnyInvocable<void(absl::Status)>, absl::Status>> given_up;
    for (const Clock::time_point now = Clock::now(); Entry* call : calls_) {
      if (call->give_up_ == nullptr) continue;
      if (excess > 0 && now - call->start_ > kTick) call->StopFor(Stop::kForMemory);
      absl::Status reason = call->Interruption();
      if (reason.ok() && now - call->start_ > peer_timeout) {
        reason = Refusal(kPeerTooSlow, "", "the request did not arrive in time");
      }
      if (!reason.ok()) given_up.emplace_back(std::exchange(call->give_up_, nullptr), reason);
    }
    const bool is_urgent = excess > options_.max_resident_bytes() / 16;
    if (excess > 0 && (given_up.empty() || is_urgent)) StopWork(is_urgent);
    idle_ticks =
        std::exchange(has_had_calls_, false) || !calls_.empty() || excess > 0 ? 0 : idle_ticks + 1;
    if (idle_ticks > kTicksBeforeDormant) {
      is_dormant_ = true;
      woken_.wait_for(lock, stop, kTick * kTicksBeforeDormant / 10, [&] { return has_had_calls_; });
      is_dormant_ = false;
    }
    lock.unlock();
    for (auto& [give_up, reason] : given_up) give_up(reason);
  }
}

}  // namespace tablecheck::server
