#include "core/check/compare/near_rows.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/base/work.h"

namespace tablecheck::query {
namespace {

constexpr size_t kLevelBits = 64;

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
  std::vector<std::pair<double, uint32_t>> rows(buckets.size());
  for (size_t row = rows.size(); row-- > 0;) rows[--starts_[buckets[row]]].second = row;
  for (size_t i = 0; i + 1 < starts_.size() && !axes_.empty(); ++i) {
    Arrange(std::span(rows).subspan(starts_[i], starts_[i + 1] - starts_[i]), starts_[i], 0);
  }
  rows_.resize(rows.size());
  std::ranges::transform(rows, rows_.begin(), &std::pair<double, uint32_t>::second);
}

void NearRows::Arrange(std::span<std::pair<double, uint32_t>> rows, uint32_t start, size_t depth) {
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
  Arrange(rows.first(half), start, depth + 1);
  Arrange(rows.subspan(half), start + half, depth + 1);
}

}  // namespace tablecheck::query
