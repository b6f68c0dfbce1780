#include "core/check/parts/merged_listing.h"

#include <algorithm>
#include <array>
#include <queue>

#include "core/check/parts/refusals.h"

namespace tablecheck::query {

MergedListing::MergedListing(Sides sides, size_t part_count, Job& job)
    : sides_(std::move(sides)),
      block_bytes_(std::min(job.resources().max_memory_bytes / 8 / part_count, size_t{256} << 10)),
      charge_(job.budget()) {}

absl::Status MergedListing::Add(const Comparer& part, const Differences& differences) {
  std::vector<BatchFile::Place>& run = runs_.emplace_back();
  std::vector<int64_t> ranks;
  TextStore lines;
  size_t bytes = 0;
  const auto flush = [&]() -> absl::Status {
    if (ranks.empty()) return absl::OkStatus();
    Buffer<Cell> cells(lines.size());
    std::ranges::transform(lines, cells.data(), [](const auto& line) { return Cell::Text(line); });
    const absl::StatusOr<BatchFile::Place> place =
        file_.Append({ranks.size(),
                      {{Type::kNumber, Buffer<int64_t>::Borrowing(ranks)},
                       Vector::OfCells(Type::kText, cells)}});
    if (!place.ok()) return AsLackOfDisk(place.status());
    run.push_back(*place);
    ranks.clear();
    lines.clear();
    bytes = 0;
    return charge_.Add(sizeof(BatchFile::Place));
  };
  TC_RETURN_IF_ERROR(
      ListDifferences(part, differences, sides_, [&](int64_t rank, std::string_view line) {
        ranks.push_back(rank);
        bytes += lines.emplace_back(line).size() + sizeof(Cell) + sizeof(rank);
        return bytes < block_bytes_ ? absl::OkStatus() : flush();
      }));
  return flush();
}

absl::StatusOr<std::shared_ptr<Spool>> MergedListing::Finish(const Comparer& any_part) const {
  struct Cursor {
    size_t next_block = 0;
    Batch lines;
    size_t row = 0;
  };
  Charge charge(charge_.budget());
  TC_RETURN_IF_ERROR(charge.Add(runs_.size() * block_bytes_));
  std::vector<Cursor> cursors(runs_.size());
  using Next = std::pair<int64_t, size_t>;  // A line's rank, and its run.
  std::priority_queue<Next, std::vector<Next>, std::greater<>> next;
  const auto offer = [&](size_t run) -> absl::Status {
    Cursor& cursor = cursors[run];
    if (cursor.row == cursor.lines.row_count) {
      if (cursor.next_block == runs_[run].size()) return absl::OkStatus();
      constexpr std::array<size_t, 2> kBoth = {0, 1};
      TC_ASSIGN_OR_RETURN(cursor.lines, file_.Read(runs_[run][cursor.next_block++], kBoth));
      cursor.row = 0;
    }
    next.emplace(cursor.lines.columns[0].Get<int64_t>()[cursor.row], run);
    return absl::OkStatus();
  };
  return WriteListing(any_part, sides_, [&](LineSink sink) -> absl::Status {
    for (size_t run = 0; run < runs_.size(); ++run) TC_RETURN_IF_ERROR(offer(run));
    while (!next.empty()) {
      const auto [rank, run] = next.top();
      next.pop();
      Cursor& cursor = cursors[run];
      TC_RETURN_IF_ERROR(sink(rank, cursor.lines.columns[1].Get<Cell>()[cursor.row++].text()));
      TC_RETURN_IF_ERROR(offer(run));
    }
    return absl::OkStatus();
  });
}

}  // namespace tablecheck::query
