#include "core/readers/table_reader.h"

#include <atomic>
#include <thread>

#include "core/error.h"

namespace tablecheck {
namespace {

// Each thread takes a block, decodes it, waits for its turn and finishes it. So no more blocks
// exist than threads, and a block stays in one core's cache.
class Relay {
 public:
  Relay(TableReader& reader, const Pace& pace, BlockSink sink)
      : reader_(reader), pace_(pace), sink_(sink) {}

  void Work() {
    for (bool more = true; more;) {
      absl::StatusOr<std::unique_ptr<Block>> block;
      int ticket = 0;
      {
        const std::scoped_lock lock(reader_mutex_);
        if (is_over_) return;
        block =
            pace_.is_cancelled() ? absl::CancelledError("the call was cancelled") : reader_.Next();
        more = block.ok() && *block != nullptr;
        if (!more) is_over_ = true;
        ticket = next_ticket_++;
      }
      const absl::Status decoded = more ? (*block)->Decode() : block.status();
      absl::AnyInvocable<absl::Status()> finish = more ? sink_(**block) : nullptr;
      for (int turn = turn_; turn != ticket; turn = turn_) turn_.wait(turn);
      if (status_.ok() && more) {
        (*block)->Commit();
        status_ = finish();
      }
      status_.Update(decoded);
      if (!status_.ok()) is_over_ = true;
      ++turn_;
      turn_.notify_all();
    }
  }

  const absl::Status& status() const { return status_; }

 private:
  TableReader& reader_;
  const Pace& pace_;
  BlockSink sink_;
  std::mutex reader_mutex_;
  int next_ticket_ = 0;
  std::atomic<int> turn_ = 0;
  std::atomic<bool> is_over_ = false;
  absl::Status status_;  // Belongs to the thread whose turn it is.
};

}  // namespace

absl::Status ReadBlocks(TableReader& reader, const Pace& pace, BlockSink sink) {
  Relay relay(reader, pace, sink);
  {
    std::vector<std::jthread> others;
    for (int i = 1; i < pace.threads; ++i) others.emplace_back(&Relay::Work, &relay);
    relay.Work();
  }
  TC_RETURN_IF_ERROR(relay.status());
  return reader.Finish();
}

}  // namespace tablecheck
