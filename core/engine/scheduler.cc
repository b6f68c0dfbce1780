#include "core/engine/scheduler.h"

#include <atomic>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "core/base/error.h"
#include "core/base/work.h"

namespace tablecheck {
namespace {

// A sink takes a column at a time, so the fault that it meets first may not be the earliest.
absl::Status WithFirstFault(const Batch& batch, BatchSink sink) {
  absl::Status status = sink(batch);
  while (!status.ok() && RowOf(status) > 0) {
    const absl::Status earlier = sink(batch.Slice(0, RowOf(status).value_or(0)));
    if (!RowOf(earlier)) break;
    status = earlier;
  }
  return status;
}

class Scheduler {
 public:
  Scheduler(const ScanJob& job, uint32_t& piece_count) : job_(job), piece_count_(piece_count) {}

  absl::Status Run() {
    std::vector<std::jthread> others;
    bool is_shared = false;
    ScanPieces(0, [&] {
      if (is_shared || job_.needs_order()) return;
      is_shared = true;
      try {
        for (int thread = 1; thread < job_.threads; ++thread) {
          others.emplace_back([this, thread, work = Work::current()] {
            const Work::Helper helper(work);
            ScanPieces(thread, [] {});
          });
        }
      } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer will do.
      }
    });
    others.clear();
    return fault_;
  }

 private:
  static constexpr uint32_t kNoFault = UINT32_MAX;

  void ScanPieces(int thread, absl::FunctionRef<void()> before_scan) {
    uint32_t piece = 0;
    const absl::Status status = Work::Contain([&] {
      std::unique_ptr<Scanner> scanner;
      while (Take(scanner, piece)) {
        before_scan();
        const auto sink = [&](const Batch& batch) { return job_.sink(thread, piece, batch); };
        Report(piece, scanner->Scan([&](const Batch& batch) {
          if (fault_piece_ < piece) return absl::CancelledError("an earlier piece has a fault");
          TC_RETURN_IF_ERROR(Work::Check());
          return WithFirstFault(batch, sink);
        }));
      }
      return absl::OkStatus();
    });
    Report(piece, status);
  }

  bool Take(std::unique_ptr<Scanner>& scanner, uint32_t& piece) {
    const std::scoped_lock lock(taking_);
    if (is_all_taken_ || fault_piece_ != kNoFault) return false;
    piece = piece_count_;
    // This stands if an allocation fails, after which the reader is not fit to be asked again.
    is_all_taken_ = true;
    if (scanner == nullptr) scanner = job_.new_scanner();
    Work::Poll();
    absl::StatusOr<bool> is_taken = scanner->Take();
    if (piece == kNoFault - 1) {
      is_taken = Refusal(kLimitExceeded, "", "a table may have at most 2^32 batches");
    }
    Report(piece, is_taken.status());
    is_all_taken_ = !is_taken.value_or(false);
    if (!is_all_taken_) ++piece_count_;
    return !is_all_taken_;
  }

  void Report(uint32_t piece, const absl::Status& status) {
    if (status.ok()) return;
    const std::scoped_lock lock(reporting_);
    if (piece >= fault_piece_) return;
    fault_piece_ = piece;
    fault_ = status;
  }

  const ScanJob& job_;
  std::mutex taking_;
  uint32_t& piece_count_;
  bool is_all_taken_ = false;
  std::mutex reporting_;
  std::atomic<uint32_t> fault_piece_ = kNoFault;
  absl::Status fault_;
};

}  // namespace

absl::Status RunScan(const ScanJob& job, uint32_t& piece_count) {
  return Scheduler(job, piece_count).Run();
}

}  // namespace tablecheck
