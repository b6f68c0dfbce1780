#include "core/readers/table_reader.h"

#include <condition_variable>
#include <deque>
#include <thread>

#include "core/base/error.h"

namespace tablecheck {
namespace {

// Blocks are read by one thread at a time, decoded by any, and finished by one at a time. Each
// thread takes whichever of these is to be done, so none sleeps while there is work.
class Pipeline {
 public:
  Pipeline(TableReader& reader, const Pace& pace, BlockSink sink)
      : reader_(reader),
        pace_(pace),
        sink_(sink),
        max_stages_(pace.threads == 1 ? 1 : kReadAhead + pace.threads) {}

  void Work() {
    std::unique_lock lock(mutex_);
    while (status_.ok() && !(is_all_read_ && stages_.empty())) {
      if (TryRead(lock) || TryFinish(lock) || TryDecode(lock)) {
        changed_.notify_all();
      } else {
        changed_.wait(lock);
      }
    }
  }

  const absl::Status& status() const { return status_; }

 private:
  // Enough to keep the other threads busy while one decompresses a large page.
  static constexpr size_t kReadAhead = 16;

  using Lock = std::unique_lock<std::mutex>;

  // A block on its way; or, with none, the end of reading.
  struct Stage {
    std::unique_ptr<Block> block;
    absl::Status fault;  // After the block's rows.
    absl::AnyInvocable<absl::Status()> finish;
    bool is_decoded = false;
  };

  bool TryRead(Lock& lock) {
    if (is_reading_ || is_all_read_ || stages_.size() == max_stages_ ||
        (!stages_.empty() && !reader_.MayReadAhead())) {
      return false;
    }
    is_reading_ = true;
    lock.unlock();
    absl::StatusOr<std::unique_ptr<Block>> block =
        pace_.is_cancelled() ? absl::CancelledError("the call was cancelled") : reader_.Next();
    Stage stage{.fault = block.status()};
    if (block.ok()) stage.block = *std::move(block);
    lock.lock();
    is_reading_ = false;
    is_all_read_ = stage.block == nullptr;
    stages_.push_back(std::move(stage));
    return true;
  }

  bool TryDecode(Lock& lock) {
    if (taken_count_ == stages_.size()) return false;
    Stage& stage = stages_[taken_count_++];
    lock.unlock();
    if (stage.block != nullptr) {
      stage.fault = stage.block->Decode();
      stage.finish = sink_(*stage.block);
    }
    lock.lock();
    stage.is_decoded = true;
    return true;
  }

  bool TryFinish(Lock& lock) {
    if (is_finishing_ || stages_.empty() || !stages_.front().is_decoded) return false;
    is_finishing_ = true;
    Stage& stage = stages_.front();
    lock.unlock();
    absl::Status status;
    if (stage.block != nullptr) {
      stage.block->Commit();
      status = std::exchange(stage.finish, nullptr)();
      stage.block.reset();
    }
    status.Update(stage.fault);
    lock.lock();
    is_finishing_ = false;
    status_ = status;
    stages_.pop_front();
    --taken_count_;
    return true;
  }

  TableReader& reader_;
  const Pace& pace_;
  BlockSink sink_;
  size_t max_stages_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Stage> stages_;  // In the table's order.
  size_t taken_count_ = 0;    // How many of them are decoded, or being decoded.
  bool is_reading_ = false;
  bool is_finishing_ = false;
  bool is_all_read_ = false;
  absl::Status status_;
};

}  // namespace

absl::Status ReadBlocks(TableReader& reader, const Pace& pace, BlockSink sink) {
  Pipeline pipeline(reader, pace, sink);
  {
    std::vector<std::jthread> others;
    for (int i = 1; i < pace.threads; ++i) others.emplace_back(&Pipeline::Work, &pipeline);
    pipeline.Work();
  }
  TC_RETURN_IF_ERROR(pipeline.status());
  return reader.Finish();
}

}  // namespace tablecheck
