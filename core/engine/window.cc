#include "core/engine/window.h"

#include <algorithm>
#include <deque>
#include <vector>

#include "core/base/error.h"
#include "core/engine/functions/logic.h"
#include "core/engine/numbers.h"
#include "core/engine/table.h"

namespace tablecheck {
namespace {

// One row's frame. Neither end ever moves back from one row to the next.
struct Extent {
  size_t start = 0;
  size_t end = 0;
  int64_t dense_rank = 0;
};

template <typename Visit>
absl::Status ForEachExtent(const Window& window, const WindowFrame& frame, Visit visit) {
  size_t partition_start = 0;
  size_t partition_end = 0;
  Extent ties;
  for (size_t row = 0; row < window.order.rows.size(); ++row) {
    if (row % kBatchRows == 0) TC_RETURN_IF_ERROR(Work::Check());
    if (row == partition_end) {
      partition_start = row;
      partition_end = window.order.EndOfTie(row, window.partition_key_count);
      ties.dense_rank = 0;
    }
    if (row == ties.end) {
      ties = {row, window.order.EndOfTie(row, window.key_count), ties.dense_rank + 1};
    }
    const auto shifted = [&](int64_t offset) {
      return static_cast<size_t>(std::clamp<int64_t>(static_cast<int64_t>(row) + offset,
                                                     static_cast<int64_t>(partition_start),
                                                     static_cast<int64_t>(partition_end)));
    };
    Extent extent{partition_start, partition_end, ties.dense_rank};
    if (frame.start) extent.start = frame.counts_rows ? shifted(*frame.start) : ties.start;
    if (frame.end) extent.end = frame.counts_rows ? shifted(*frame.end + 1) : ties.end;
    extent.end = std::max(extent.start, extent.end);
    TC_RETURN_IF_ERROR(visit(row, extent));
  }
  return absl::OkStatus();
}

// Moves `held` to `extent`, and tells of each row that comes in or goes out, unless it is null.
template <typename Enter, typename Leave>
void Slide(Extent& held, const Extent& extent, const Vector& input, Enter enter, Leave leave) {
  for (; held.start < std::min(extent.start, held.end); ++held.start) {
    if (!input.is_null(held.start)) leave(held.start);
  }
  held.start = extent.start;
  for (held.end = std::max(held.end, held.start); held.end < extent.end; ++held.end) {
    if (!input.is_null(held.end)) enter(held.end);
  }
}

absl::StatusOr<Vector> Counts(const Window& window, bool ranks, const WindowFrame& frame,
                              const Vector& input) {
  Buffer<int64_t> counts(input.size());
  Extent held;
  int64_t count = 0;
  TC_RETURN_IF_ERROR(ForEachExtent(window, frame, [&](size_t row, const Extent& extent) {
    Slide(held, extent, input, [&](size_t) { ++count; }, [&](size_t) { --count; });
    counts[row] = ranks ? extent.dense_rank : count;
    return absl::OkStatus();
  }));
  return Vector{Type::kNumber, std::move(counts)};
}

absl::StatusOr<Vector> Sums(const Window& window, const WindowFrame& frame, const Vector& input,
                            Job& job) {
  std::vector<Vector> parts;
  std::vector<Value> sums;
  Charge charge(job.budget());
  Extent held;
  int64_t count = 0;
  Fraction sum;
  absl::Status size;
  const auto add = [&](size_t row) {
    if (count++ == 0) sum = {};
    if (size.ok()) size = CheckSize(sum += NumberAt(input, row));
  };
  const auto remove = [&](size_t row) {
    if (--count > 0) sum += -NumberAt(input, row);
  };
  TC_RETURN_IF_ERROR(ForEachExtent(window, frame, [&](size_t row, const Extent& extent) {
    Slide(held, extent, input, add, remove);
    TC_RETURN_IF_ERROR(size);
    TC_RETURN_IF_ERROR(charge.Change(0, sum.heap_bytes()));
    sums.push_back(count > 0 ? Value(sum) : Value());
    if (sums.size() < kBatchRows && row + 1 < input.size()) return absl::OkStatus();
    TC_ASSIGN_OR_RETURN(parts.emplace_back(), Charged(VectorOf(sums), job.budget()));
    sums.clear();
    return absl::OkStatus();
  }));
  return Concatenate(parts, Type::kNumber);
}

// The functions that give one of the frame's rows.
absl::StatusOr<Vector> Picks(const Window& window, WindowFunction function,
                             const WindowFrame& frame, const Vector& input, Job& job) {
  const bool is_extreme = function == WindowFunction::kMin || function == WindowFunction::kMax;
  Array<uint64_t> codes(job.budget());
  if (is_extreme) {
    TC_ASSIGN_OR_RETURN(codes, SortCodes({input, {function == WindowFunction::kMax}}, job));
  }
  std::deque<size_t> contenders;  // Each is beaten only by those before it.
  const auto enter = [&](size_t row) {
    while (!contenders.empty() && codes[contenders.back()] >= codes[row]) contenders.pop_back();
    contenders.push_back(row);
  };
  const auto leave = [&](size_t row) {
    if (!contenders.empty() && contenders.front() == row) contenders.pop_front();
  };
  Buffer<uint32_t> picks(input.size(), 0);
  Flags is_empty(input.size());
  Extent held;
  TC_RETURN_IF_ERROR(ForEachExtent(window, frame, [&](size_t row, const Extent& extent) {
    if (is_extreme) Slide(held, extent, input, enter, leave);
    is_empty[row] = (is_extreme ? contenders.empty() : extent.start == extent.end) ? 1 : 0;
    if (is_empty[row] != 0) return absl::OkStatus();
    const size_t edge = function == WindowFunction::kFirst ? extent.start : extent.end - 1;
    picks[row] = static_cast<uint32_t>(is_extreme ? contenders.front() : edge);
    return absl::OkStatus();
  }));
  return NullWhere(input.Gather(picks), {Type::kBoolean, is_empty});
}

}  // namespace

absl::StatusOr<Vector> Window::Compute(WindowFunction function, const WindowFrame& frame,
                                       const Vector& input, Job& job) const {
  if (function == WindowFunction::kSum) return Sums(*this, frame, input, job);
  if (function > WindowFunction::kSum) return Picks(*this, function, frame, input, job);
  return Counts(*this, function == WindowFunction::kDenseRank, frame, input);
}

bool DependsOnTies(WindowFunction function, const WindowFrame& frame) {
  return function >= WindowFunction::kFirst || (frame.counts_rows && (frame.start || frame.end));
}

}  // namespace tablecheck
