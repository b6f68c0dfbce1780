#include "core/base/work.h"

#include <ctime>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"

namespace tablecheck {
namespace {

constexpr int64_t kNanosecondsPerSecond = 1'000'000'000;

// It is right to a few milliseconds, and several times quicker to read than the exact clock.
int64_t RoughNow() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * kNanosecondsPerSecond + now.tv_nsec;
}

}  // namespace

Work::Work(const Resources& resources)
    : resources_(resources),
      deadline_(RoughNow() + resources.max_seconds * kNanosecondsPerSecond) {}

bool Work::MustStop() {
  if (is_stopped_) return true;
  const absl::Status interruption = resources_.interruption();
  if (interruption.ok() && RoughNow() < deadline_) return false;
  const std::scoped_lock lock(mutex_);
  if (is_stopped_) return true;
  is_out_of_time_ = interruption.ok();
  reason_ = interruption;
  if (is_out_of_time_) {
    reason_ =
        Refusal(kLimitExceeded, "",
                absl::StrCat(
                    "the check needs more than ", resources_.max_seconds,
                    " s of working time; ask for less. Unless its tables are inline, the limit is"),
                {{"max_seconds"}});
  }
  return is_stopped_ = true;
}

absl::Status Work::Check() {
  return own_work != nullptr && own_work->MustStop() ? own_work->reason_ : absl::OkStatus();
}

void Work::Poll() {
  if (own_work != nullptr && own_work->MustStop()) throw Stopped();
}

const Resources& Work::resources() {
  static const Resources& usual = *new Resources;
  return own_work != nullptr ? own_work->resources_ : usual;
}

absl::Status Work::TakeDisk(size_t bytes) {
  if (disk_bytes_.fetch_add(bytes) + bytes <= resources_.max_disk_bytes) return absl::OkStatus();
  disk_bytes_ -= bytes;
  return Refusal(kLimitExceeded, "",
                 absl::StrCat("it is read from a temporary copy, which may take at most ",
                              resources_.max_disk_bytes, " bytes; raise"),
                 {Option{"max_disk"}});
}

Work::Wait::Wait() : start_(RoughNow()) {}

Work::Wait::~Wait() {
  if (own_work != nullptr) own_work->deadline_ += RoughNow() - start_;
}

}  // namespace tablecheck
