// The scheduler, and what the engine's threads share. This also runs under ThreadSanitizer.
#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "core/engine/functions/comparisons.h"
#include "core/engine/program.h"
#include "core/engine/scheduler.h"
#include "tests/unit/totals.h"

namespace tablecheck {
namespace {

constexpr std::array kThreadCounts = {1, 2, 3, 8};
constexpr size_t kNever = SIZE_MAX;

absl::Status Fault(size_t piece, std::string_view where) {
  return Refusal(kMalformedTable, "", std::to_string(piece) + " " + std::string(where));
}

struct Table {
  std::span<const Piece> pieces;
  size_t fails_to_take = kNever;
  size_t fails_after_rows = kNever;
  size_t taken = 0;  // Not atomic, since only one scanner may take at a time.
};

class TableScanner final : public Scanner {
 public:
  explicit TableScanner(Table& table) : table_(table) {}

  absl::StatusOr<bool> Take() override {
    piece_ = table_.taken++;
    if (piece_ == table_.fails_to_take) return Fault(piece_, "taking");
    return piece_ < table_.pieces.size();
  }

  absl::Status Scan(BatchSink sink) override {
    // So that later pieces overtake this one, even on one core.
    if (piece_ % 3 == 0) std::this_thread::sleep_for(std::chrono::microseconds(200));
    TC_RETURN_IF_ERROR(sink(table_.pieces[piece_].batch));
    return piece_ == table_.fails_after_rows ? Fault(piece_, "after its rows") : absl::OkStatus();
  }

 private:
  Table& table_;
  size_t piece_ = 0;
};

absl::Status Scan(Table table, ScanJob job) {
  job.new_scanner = [&] { return std::make_unique<TableScanner>(table); };
  uint32_t piece_count = 0;
  TC_RETURN_IF_ERROR(RunScan(job, piece_count));
  EXPECT_EQ(piece_count, table.pieces.size());
  return absl::OkStatus();
}

std::vector<Piece> PiecesFor(unsigned seed) {
  Random random(seed);
  return RandomPieces(random, 24);
}

TEST(RunScan, GivesExactTotalsWithAnyNumberOfThreads) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    const std::vector<Piece> pieces = PiecesFor(seed);
    const size_t key_count = seed % (kMaxKeys + 1);
    for (const int threads : kThreadCounts) {
      std::vector<Totals> shares;
      while (std::ssize(shares) < threads) shares.emplace_back(key_count);
      const auto sink = [&](int thread, uint32_t piece, const Batch& batch) {
        shares[thread].Add(batch, piece);
        return absl::OkStatus();
      };
      ASSERT_EQ(Scan({pieces}, {.threads = threads, .sink = sink}), absl::OkStatus());
      for (int thread = 1; thread < threads; ++thread) shares[0].Merge(shares[thread]);
      ASSERT_EQ(shares[0].ToLines(), SlowTotals(pieces, key_count)) << "seed " << seed;
    }
  }
}

TEST(RunScan, LetsThreadsShareAProgramAndAValueSet) {
  const std::vector<Piece> pieces = PiecesFor(0);
  ValueSet list;
  ASSERT_EQ(list.Add(NumbersOf(pieces[0].numbers)), absl::OkStatus());
  Program program(std::array{Type::kText, Type::kText, Type::kText, Type::kNumber});
  const Step is_listed =
      program.Add(Type::kBoolean, {kMaxKeys},
                  [&](std::span<const Vector> values) { return list.Has(values[0]); });
  const std::vector<Exact> listed = ExactsOf(pieces[0].numbers);
  std::array<Frame::Memory, 4> memories;
  const auto sink = [&](int thread, uint32_t piece, const Batch& batch) {
    TC_ASSIGN_OR_RETURN(const Vector result,
                        Frame(program, batch, memories[thread]).Get(is_listed));
    for (size_t row = 0; const Sample& sample : pieces[piece].numbers) {
      EXPECT_EQ(result.Flat().Get<uint8_t>()[row++] == 1,
                sample.exact && std::ranges::count(listed, sample.exact) > 0);
    }
    return absl::OkStatus();
  };
  EXPECT_EQ(Scan({pieces}, {.threads = memories.size(), .sink = sink}), absl::OkStatus());
}

TEST(RunScan, GivesTheFirstFaultWithAnyNumberOfThreads) {
  const std::vector<Piece> pieces = PiecesFor(0);
  for (unsigned seed = 0; seed < 100; ++seed) {
    Random random(seed);
    // The faults are close together, so that several threads meet one.
    const size_t start = random() % (pieces.size() - 4);
    const auto near = [&] { return start + random() % 4; };
    const Table table{pieces, near(), near()};
    const size_t first_bad = near();
    const size_t first_bad_row = random() % pieces[first_bad].batch.row_count;
    // Like a sink that takes a column at a time, it meets a later fault before an earlier one.
    const auto sink = [&](int /*thread*/, uint32_t piece, const Batch& batch) {
      const size_t row = batch.row_count - 1;
      const bool is_bad =
          std::pair<size_t, size_t>(piece, row) >= std::pair(first_bad, first_bad_row);
      return is_bad ? AtRow(row, Fault(piece, "in a row")) : absl::OkStatus();
    };
    absl::Status expected = AtRow(first_bad_row, Fault(first_bad, "in a row"));
    if (table.fails_after_rows < first_bad) {
      expected = Fault(table.fails_after_rows, "after its rows");
    }
    if (table.fails_to_take <= std::min(first_bad, table.fails_after_rows)) {
      expected = Fault(table.fails_to_take, "taking");
    }
    for (const int threads : kThreadCounts) {
      ASSERT_EQ(Scan(table, {.threads = threads, .sink = sink}), expected)
          << "seed " << seed << ", " << threads << " threads";
    }
  }
}

TEST(RunScan, KeepsToOneThreadWhileOrderIsNeeded) {
  constexpr uint32_t kOrdered = 10;
  uint32_t seen = 0;  // Not atomic, since only thread 0 should be here yet.
  const auto sink = [&](int thread, uint32_t piece, const Batch& /*batch*/) {
    if (piece < kOrdered) {
      EXPECT_EQ(std::pair(thread, piece), std::pair(0, seen++));
    }
    return absl::OkStatus();
  };
  const ScanJob job{.threads = 4, .sink = sink, .needs_order = [&] { return seen < kOrdered; }};
  EXPECT_EQ(Scan({PiecesFor(0)}, job), absl::OkStatus());
  EXPECT_EQ(seen, kOrdered);
}

TEST(RunScan, StopsWhenCancelled) {
  for (const int threads : kThreadCounts) {
    std::atomic<int> batches = 0;
    const auto sink = [&](int /*thread*/, uint32_t /*piece*/, const Batch& /*batch*/) {
      ++batches;
      return absl::OkStatus();
    };
    const ScanJob job{.threads = threads, .sink = sink};
    const Resources resources{
        .interruption = [&] { return batches >= 5 ? absl::CancelledError() : absl::OkStatus(); }};
    EXPECT_TRUE(absl::IsCancelled(Work::Run(resources, [&] { return Scan({PiecesFor(0)}, job); })));
    EXPECT_LT(batches, 5 + threads);
  }
}

TEST(RunScan, RefusesWhenAnyThreadRunsOutOfMemory) {
  const auto sink = [](int /*thread*/, uint32_t piece, const Batch& /*batch*/) {
    return piece < 7 ? absl::OkStatus() : throw std::bad_alloc();
  };
  for (const int threads : kThreadCounts) {
    EXPECT_EQ(Scan({PiecesFor(0)}, {.threads = threads, .sink = sink}), AllocationFailed());
  }
}

}  // namespace
}  // namespace tablecheck
