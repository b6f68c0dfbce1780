#include "core/sql/run/prefix_totals.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/engine/numbers.h"

namespace tablecheck {
namespace {

constexpr auto kCommonPreviews =
    std::to_array<int64_t>({5, 10, 20, 50, 100, 500, 1'000, 5'000, 10'000, 65'535, 65'536, 100'000,
                            1'000'000, 1'048'575, 1'048'576});
constexpr auto kRarerPreviews = std::to_array<int64_t>(
    {6,      15,     25,     30,     40,     60,      70,      80,      90,      150,
     200,    250,    300,    400,    1'024,  1'500,   2'000,   2'500,   3'000,   4'000,
     20'000, 25'000, 30'000, 40'000, 50'000, 200'000, 250'000, 300'000, 400'000, 500'000});

int64_t NextPreview(int64_t rows) {
  const auto after = [&](std::span<const int64_t> sizes) {
    const auto next = std::ranges::upper_bound(sizes, rows);
    return next != sizes.end() ? *next : INT64_MAX;
  };
  return std::min(after(kCommonPreviews), after(kRarerPreviews));
}

}  // namespace

bool IsCommonPreview(int64_t rows) { return std::ranges::binary_search(kCommonPreviews, rows); }
bool IsRarerPreview(int64_t rows) { return std::ranges::binary_search(kRarerPreviews, rows); }

PrefixTotals::PrefixTotals(const Totalling& totalling, std::vector<Measure> measures,
                           int64_t any_size, Budget& budget)
    : totalling_(totalling),
      measures_(std::move(measures)),
      any_size_(any_size),
      budget_(budget),
      totals_(measures_.size()) {}

int64_t PrefixTotals::NextSize() const {
  return seen_.rows_read < any_size_ ? seen_.rows_read + 1 : NextPreview(seen_.rows_read);
}

absl::Status PrefixTotals::Add(const Batch& inputs, Selection kept, size_t row_count) {
  const Length start = seen_;
  const int64_t end = start.rows_read + static_cast<int64_t>(row_count);
  while (seen_.rows_read < end && wants_rows()) {
    int64_t size = NextSize();
    // As LIMIT does, a preview may count only the rows that the filter keeps.
    if (const int64_t wanted = NextPreview(seen_.rows_kept) - start.rows_kept;
        wanted <= std::ssize(kept)) {
      size = std::min(size, start.rows_read + kept[wanted - 1] + 1);
    }
    const int64_t added = seen_.rows_kept - start.rows_kept;
    const int64_t count = std::ranges::lower_bound(kept, std::min(size, end) - start.rows_read) -
                          kept.begin() - added;
    if (count > 0) {
      TC_RETURN_IF_ERROR(totalling_.Add(inputs.Slice(added, count), 0, so_far_, budget_));
    }
    seen_ = {std::min(size, end), seen_.rows_kept + count};
    if (size > end || !so_far_) continue;
    lengths_.push_back(seen_);
    for (size_t i = 0; i < measures_.size(); ++i) {
      const Function function = measures_[i].function;
      const bool is_text = function == Function::kMinText || function == Function::kMaxText;
      totals_[i].push_back(is_text ? Value() : so_far_->Result(0, measures_[i]));
    }
  }
  return absl::OkStatus();
}

Batch PrefixTotals::Totals(std::span<const Type> types) const {
  Batch batch{lengths_.size()};
  for (size_t i = 0; i < types.size(); ++i) {
    batch.columns.push_back(HasCells(types[i]) ? Vector::Nulls(types[i], batch.row_count)
                                               : VectorOf(totals_[i], types[i]));
  }
  return batch;
}

}  // namespace tablecheck
