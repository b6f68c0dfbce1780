#include "core/engine/window.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <vector>

#include "core/base/error.h"
#include "core/engine/functions/logic.h"
#include "core/engine/functions/rows.h"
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
    if (!window.edges[0].empty()) extent.start = window.edges[0][row];
    if (!window.edges[1].empty()) extent.end = window.edges[1][row];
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

// None if some sum takes more than 128 bits.
absl::StatusOr<std::optional<Vector>> SumsOfUnits(const Window& window, const WindowFrame& frame,
                                                  const Vector& input, Job& job) {
  Charge charge(job.budget());
  TC_RETURN_IF_ERROR(charge.Add(input.size() * 2 * sizeof(Int128)));
  const Buffer<Int128> units =
      (input.As<Int128>() != nullptr ? input : Widened(input)).Get<Int128>();
  Buffer<Int128> sums(input.size());
  Flags valid(input.size());
  Extent held;
  int64_t count = 0;
  Int128 sum = 0;
  bool overflows = false;
  const auto add = [&](size_t row) {
    ++count;
    overflows |= __builtin_add_overflow(sum, units[row], &sum);
  };
  const auto remove = [&](size_t row) {
    --count;
    overflows |= __builtin_sub_overflow(sum, units[row], &sum);
  };
  TC_RETURN_IF_ERROR(ForEachExtent(window, frame, [&](size_t row, const Extent& extent) {
    Slide(held, extent, input, add, remove);
    sums[row] = sum;
    valid[row] = count > 0 ? 1 : 0;
    return absl::OkStatus();
  }));
  if (overflows) return std::nullopt;
  return Narrowed({Type::kNumber, std::move(sums), std::move(valid), input.scale});
}

absl::StatusOr<Vector> Sums(const Window& window, const WindowFrame& frame, const Vector& input,
                            Job& job) {
  if (input.As<Fraction>() == nullptr) {
    TC_ASSIGN_OR_RETURN(std::optional<Vector> sums, SumsOfUnits(window, frame, input, job));
    if (sums) return *std::move(sums);
  }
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
    if (--count == 0) return;
    sum += -NumberAt(input, row);
    // Otherwise its divisor would keep a factor for every row that has left.
    if (!sum.divisor.AsShort()) sum = Fraction::Of(sum.ToRational());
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

// A set of the numbers below a size, in which the one at any place is soon found: a Fenwick tree.
class RankSet {
 public:
  explicit RankSet(Budget& budget) : counts_(budget) {}

  absl::Status GrowTo(size_t size) { return counts_.GrowTo(size + 1); }

  void Change(size_t rank, int32_t change) {
    for (size_t i = rank + 1; i < counts_.size(); i += i & -i) counts_[i] += change;
  }

  size_t At(size_t place) const {
    size_t rank = 0;
    for (size_t step = std::bit_floor(counts_.size()); step > 0; step /= 2) {
      if (rank + step >= counts_.size() || std::cmp_greater(counts_[rank + step], place)) continue;
      rank += step;
      place -= counts_[rank];
    }
    return rank;
  }

 private:
  Array<int32_t> counts_;
};

absl::StatusOr<Vector> NthLeast(const Window& window, const WindowFrame& frame, const Vector& input,
                                const PlaceAmong& place, Job& job) {
  // Each partition's rows are ranked among themselves, so that its work stays close together.
  TC_ASSIGN_OR_RETURN(const Array<uint64_t> codes, SortCodes({input}, job));
  Charge charge(job.budget());
  TC_RETURN_IF_ERROR(charge.Add(input.size() * 3 * sizeof(uint32_t)));
  Buffer<uint32_t> by_rank = RowRange(0, input.size());
  Buffer<uint32_t> ranks(input.size());
  Buffer<uint32_t> picks(input.size(), 0);
  Flags is_empty(input.size(), 1);
  const auto code_of = [&](uint32_t row) {
    Work::PollSometimes();
    return codes[row];
  };
  for (size_t start = 0, end = 0; start < input.size(); start = end) {
    end = window.order.EndOfTie(start, window.partition_key_count);
    const std::span<uint32_t> rows(&by_rank[start], end - start);
    if (!frame.is_whole()) {
      std::ranges::sort(rows, {}, code_of);
      for (size_t rank = start; rank < end; ++rank) ranks[by_rank[rank]] = rank;
    } else if (const size_t count =
                   std::ranges::count_if(rows, [&](uint32_t row) { return !input.is_null(row); });
               count > 0) {
      const auto wanted = rows.begin() + static_cast<ptrdiff_t>(place(count));
      std::ranges::nth_element(rows, wanted, {}, code_of);
      std::fill_n(&picks[start], rows.size(), *wanted);
      std::fill_n(&is_empty[start], rows.size(), 0);
    }
  }
  if (frame.is_whole()) return NullWhere(input.Gather(picks), {Type::kBoolean, is_empty});
  RankSet held_ranks(job.budget());
  TC_RETURN_IF_ERROR(held_ranks.GrowTo(input.size()));
  Extent held;
  size_t count = 0;
  std::pair<size_t, size_t> last;  // A count, and its place.
  const auto enter = [&](size_t row) {
    ++count;
    held_ranks.Change(ranks[row], 1);
  };
  const auto leave = [&](size_t row) {
    --count;
    held_ranks.Change(ranks[row], -1);
  };
  TC_RETURN_IF_ERROR(ForEachExtent(window, frame, [&](size_t row, const Extent& extent) {
    Slide(held, extent, input, enter, leave);
    if (count == 0) return absl::OkStatus();
    if (count != last.first) last = {count, place(count)};
    picks[row] = by_rank[held_ranks.At(last.second)];
    is_empty[row] = 0;
    return absl::OkStatus();
  }));
  return NullWhere(input.Gather(picks), {Type::kBoolean, is_empty});
}

absl::StatusOr<Vector> JoinedTexts(const Window& window, const WindowFrame& frame,
                                   const Vector& input, Job& job) {
  // Every frame's text is a part of all the rows' texts together.
  const auto owner = std::make_shared<std::pair<Charge, std::string>>(Charge(job.budget()), "");
  auto& [charge, all] = *owner;
  TC_RETURN_IF_ERROR(charge.Add(HeapBytes(input) + input.size() * 2 * sizeof(size_t)));
  all.reserve(HeapBytes(input));
  std::vector<size_t> starts = {0};
  for (const Cell& cell : input.Get<Cell>()) starts.push_back(all.append(cell.text()).size());
  TC_ASSIGN_OR_RETURN(const Vector counts, Counts(window, /*ranks=*/false, frame, input));
  Buffer<Cell> cells(input.size(), Cell());
  TC_RETURN_IF_ERROR(ForEachExtent(window, frame, [&](size_t row, const Extent& extent) {
    const size_t size = starts[extent.end] - starts[extent.start];
    if (counts.Get<int64_t>()[row] > 0)
      cells[row] = Cell::Text({owner->second.data() + starts[extent.start], size});
    return CheckTextSize(size);
  }));
  Vector texts = Vector::OfCells(Type::kText, cells);
  texts.owner = owner;
  return texts;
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
                                       const Vector& input, const PlaceAmong& place,
                                       Job& job) const {
  if (function == WindowFunction::kSum) return Sums(*this, frame, input, job);
  if (function == WindowFunction::kNthLeast) return NthLeast(*this, frame, input, place, job);
  if (function == WindowFunction::kJoined) return JoinedTexts(*this, frame, input, job);
  if (function > WindowFunction::kSum) return Picks(*this, function, frame, input, job);
  return Counts(*this, function == WindowFunction::kDenseRank, frame, input);
}

absl::StatusOr<Array<uint32_t>> Window::EdgesAt(const SortKey& key, const Vector& bounds,
                                                bool is_end, Job& job) const {
  const size_t count = bounds.size();
  TC_ASSIGN_OR_RETURN(const Vector both,
                      Charged(Concatenate({{key.values, bounds}}, Type::kNumber), job.budget()));
  TC_ASSIGN_OR_RETURN(const Array<uint64_t> codes, SortCodes({both, key.direction}, job));
  Array<uint32_t> found(job.budget());
  TC_RETURN_IF_ERROR(found.GrowTo(count));
  for (size_t start = 0, end = 0; start < count; start = end) {
    end = order.EndOfTie(start, partition_key_count);
    for (size_t row = start, edge = start; row < end; ++row) {
      const uint64_t bound = codes[count + row];
      while (edge < end && (is_end ? codes[edge] <= bound : codes[edge] < bound)) ++edge;
      found[row] = edge;
      if (edge == start || (is_end ? codes[edge - 1] <= bound : codes[edge - 1] < bound)) continue;
      return Refusal(
          kUnsupportedSql, "",
          "at a month's end, a later row's RANGE reaches an earlier time; order by dates");
    }
  }
  return found;
}

bool DependsOnTies(WindowFunction function, const WindowFrame& frame) {
  return function >= WindowFunction::kFirst || (frame.counts_rows && (frame.start || frame.end));
}

}  // namespace tablecheck
