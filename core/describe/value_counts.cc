#include "core/describe/value_counts.h"

#include <algorithm>
#include <functional>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"

namespace tablecheck::describe {

void ValueCounts::Add(std::string_view value) {
  std::string digest;
  if (value.size() > kMaxHeldBytes) {
    digest = absl::StrCat(value.substr(0, kMaxHeldBytes), std::hash<std::string_view>()(value), " ",
                          absl::HashOf(value));
    value = digest;
  }
  if (const auto found = counts_.find(value); found != counts_.end()) {
    ++found->second;
    return;
  }
  if (is_recounting_) return;
  if (counts_.size() < kCounters) {
    counts_.emplace(value, 1);
    return;
  }
  ++shortfall_;
  for (auto& [held, count] : counts_) --count;
  absl::erase_if(counts_, [](const auto& entry) { return entry.second == 0; });
}

bool ValueCounts::StartRecount() {
  if (shortfall_ == 0) return false;
  // Such a value could at best just pass the shortfall, which is not worth a pass over every key.
  if (std::ranges::all_of(counts_, [](const auto& entry) { return entry.second == 1; })) {
    counts_.clear();
    return false;
  }
  for (auto& [held, count] : counts_) count = 0;
  is_recounting_ = true;
  return true;
}

std::optional<int64_t> ValueCounts::distinct() const {
  return shortfall_ == 0 ? std::optional<int64_t>(counts_.size()) : std::nullopt;
}

std::vector<ValueCount> ValueCounts::Commonest(size_t limit) const {
  std::vector<ValueCount> sure;
  for (const auto& [value, count] : counts_) {
    if (count > shortfall_) sure.push_back({value, count});
  }
  std::ranges::sort(sure, [](const ValueCount& one, const ValueCount& other) {
    return one.count != other.count ? one.count > other.count : one.value < other.value;
  });
  sure.resize(std::min(limit, sure.size()));
  return sure;
}

}  // namespace tablecheck::describe
