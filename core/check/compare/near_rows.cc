#include "core/check/compare/near_rows.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/base/work.h"
#include "core/check/compare/matching.h"

namespace tablecheck::query {
namespace {

constexpr size_t kLevelBits = 64;
constexpr size_t kMostRowsOfTask = 1 << 18;

// Of the rows, that are within a claim's reach.
double ShareInReach(const Likeness& likeness) {
  constexpr size_t kSamples = 1021;
  std::vector<double> values;
  for (size_t i = 0; i < likeness.values.size(); i += likeness.values.size() / kSamples + 1) {
    values.push_back(likeness.values[i]);
  }
  std::ranges::sort(values);
  double near = 1;
  double all = 1;
  for (size_t i = 0; i < likeness.reaches.size(); i += likeness.reaches.size() / kSamples + 1) {
    const Likeness::Reach& reach = likeness.reaches[i];
    near += static_cast<double>(std::ranges::upper_bound(values, reach.value + reach.outer) -
                                std::ranges::lower_bound(values, reach.value - reach.outer));
    all += static_cast<double>(values.size());
  }
  return near / all;
}

}  // namespace

// The position after the last is never removed, so that every search ends.
Remaining::Remaining(size_t size) {
  for (size_t count = size + 1; count > 1 || levels_.empty();) {
    count = (count + kLevelBits - 1) / kLevelBits;
    levels_.emplace_back(count, ~uint64_t{0});
  }
}

uint32_t Remaining::From(uint32_t position) const {
  size_t level = 0;
  size_t at = position;
  uint64_t later = 0;
  while ((later = levels_[level][at / kLevelBits] >> at % kLevelBits) == 0) {
    at = at / kLevelBits + 1;
    ++level;
  }
  at += std::countr_zero(later);
  while (level-- > 0) at = at * kLevelBits + std::countr_zero(levels_[level][at]);
  return at;
}

void Remaining::Remove(uint32_t position) {
  for (std::vector<uint64_t>& words : levels_) {
    uint64_t& word = words[position / kLevelBits];
    word &= ~(uint64_t{1} << position % kLevelBits);
    if (word != 0) return;
    position /= kLevelBits;
  }
}

void Remaining::Restore(uint32_t position) {
  for (std::vector<uint64_t>& words : levels_) {
    words[position / kLevelBits] |= uint64_t{1} << position % kLevelBits;
    position /= kLevelBits;
  }
}

NearRows::NearRows(std::span<const Likeness> likenesses, std::span<const uint32_t> buckets)
    : starts_(std::ranges::max(buckets) + 2), splits_(buckets.size() / (kLeafSlots / 2) + 1) {
  std::vector<std::pair<double, const Likeness*>> shares;
  for (const Likeness& likeness : likenesses) {
    if (likeness.values.size() > 0) shares.emplace_back(ShareInReach(likeness), &likeness);
  }
  for (size_t depth = std::bit_width(buckets.size()); depth > 0 && !shares.empty(); --depth) {
    auto& [share, likeness] = *std::ranges::min_element(shares);
    axes_.push_back(likeness);
    share *= 2;
  }
  for (const uint32_t bucket : buckets) ++starts_[bucket];
  std::inclusive_scan(starts_.begin(), starts_.end(), starts_.begin());
  rows_.resize(buckets.size());
  for (size_t row = rows_.size(); row-- > 0;) rows_[--starts_[buckets[row]]].second = row;
}

absl::Status NearRows::Arrange(Job& job) {
  std::vector<Part> parts;
  for (size_t i = 0; i + 1 < starts_.size() && !axes_.empty(); ++i) {
    Halve({starts_[i], starts_[i + 1]}, &parts);
  }
  return InParallel(rows_.size(), job, [&](size_t start, size_t size) {
    for (auto part = std::ranges::lower_bound(parts, start, {}, &Part::start);
         part != parts.end() && part->start < start + size; ++part) {
      Halve(*part, nullptr);
    }
    return absl::OkStatus();
  });
}

void NearRows::Halve(Part part, std::vector<Part>* later) {
  const auto [start, end, depth] = part;
  const std::span rows = std::span(rows_).subspan(start, end - start);
  if (later != nullptr && rows.size() > kBatchRows && rows.size() <= kMostRowsOfTask) {
    later->push_back(part);
    return;
  }
  const Likeness& axis = *axes_[IsLeaf(rows.size()) ? 0 : depth];
  for (auto& [value, row] : rows) {
    Work::PollSometimes();
    value = axis.values[row];
  }
  if (IsLeaf(rows.size())) {
    std::ranges::sort(rows);
    return;
  }
  const uint32_t half = rows.size() / 2;
  std::ranges::nth_element(rows, rows.begin() + half);
  splits_[(start + half) / (kLeafSlots / 2)] = rows[half].first;
  Halve({start, start + half, depth + 1}, later);
  Halve({start + half, end, depth + 1}, later);
}

}  // namespace tablecheck::query
