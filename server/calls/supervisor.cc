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

absl::Status TooLargeFor(const Options& options) {
  const size_t max_bytes = options.max_request_bytes();
  if (max_bytes == kMaxLargeInputBytes) return InputTooLarge(max_bytes);
  return Refusal(kInputTooLarge, "",
                 absl::StrCat("this server has memory for a request of at most ", max_bytes,
                              " bytes; stream the tables, or raise"),
                 {{"max_memory"}});
}

Supervisor::Entry::Entry(Supervisor& supervisor) : supervisor_(supervisor) {
  const std::scoped_lock lock(supervisor.mutex_);
  if (supervisor.calls_.empty()) {
    resident_before_ = supervisor.resident_bytes_;
  } else {
    supervisor.calls_.front()->resident_before_.reset();
  }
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

void Supervisor::Entry::AwaitRequest(bool may_be_large,
                                     absl::AnyInvocable<void(absl::Status)> give_up) {
  const std::scoped_lock lock(supervisor_.mutex_);
  may_be_large_ = may_be_large;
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
  resident_bytes_ = ResidentBytes();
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

size_t Supervisor::MeasureMemory(size_t trim_bytes) {
  const size_t limit = options_.max_resident_bytes();
  size_t resident = ResidentBytes();
  if (resident > trim_bytes && Clock::now() - last_trim_ > kBetweenTrims) {
    is_short_of_memory_ = resident > limit;
    malloc_trim(0);
    last_trim_ = Clock::now();
    resident = ResidentBytes();
  }
  is_short_of_memory_ = resident > limit;
  return resident;
}

// gRPC tells neither a request's size nor how much of it has come, until all of it is here.
absl::Status Supervisor::JudgeArrival(Entry& call, bool lacks_room) const {
  const Clock::duration age = Clock::now() - call.start_;
  // A small one is here at once.
  if (lacks_room && age > kTick) {
    const size_t growth =
        resident_bytes_ - std::min(resident_bytes_, call.resident_before_.value_or(SIZE_MAX));
    // Growth while it was alone is its own, and no message that is taken causes this much.
    if (call.may_be_large_ && growth > kHeldBytesPerByte * options_.max_request_bytes()) {
      return TooLargeFor(options_);
    }
    call.StopFor(Stop::kForMemory);
  }
  TC_RETURN_IF_ERROR(call.Interruption());
  const size_t mib = (call.may_be_large_ ? options_.max_request_bytes() : kMaxInputBytes) >> 20;
  if (age <= std::chrono::seconds(options_.peer_timeout_seconds) * static_cast<int64_t>(mib)) {
    return absl::OkStatus();
  }
  return Refusal(kPeerTooSlow, "", "the request did not arrive in time");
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
  const size_t limit = options_.max_resident_bytes();
  // Many large requests at once would fill the memory together, and stop the work on earlier ones.
  // So past this, only the oldest may go on arriving.
  const size_t crowded_bytes = limit / 4 * 3;
  int large_arrivals = 0;
  for (int idle_ticks = 0; !stop.stop_requested(); std::this_thread::sleep_for(kTick)) {
    const size_t resident = MeasureMemory(large_arrivals > 1 ? crowded_bytes : limit);
    const size_t excess = resident - std::min(resident, limit);
    const bool is_crowded = std::exchange(large_arrivals, 0) > 1 && resident > crowded_bytes;
    std::unique_lock lock(mutex_);
    resident_bytes_ = resident;
    std::vector<std::pair<absl::AnyInvocable<void(absl::Status)>, absl::Status>> given_up;
    for (Entry* call : calls_) {
      if (call->give_up_ == nullptr) continue;
      const bool is_behind_another = call->may_be_large_ && ++large_arrivals > 1;
      const absl::Status reason =
          JudgeArrival(*call, excess > 0 || (is_crowded && is_behind_another));
      if (!reason.ok()) given_up.emplace_back(std::exchange(call->give_up_, nullptr), reason);
    }
    const bool is_urgent = excess > limit / 16;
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
