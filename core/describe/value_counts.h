// A column's commonest values in bounded memory, by Misra and Gries's counters.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/describe/description.h"

namespace tablecheck::describe {

// More than is ever shown of a value, even if each character takes four bytes.
inline constexpr size_t kMaxHeldBytes = 192;

class ValueCounts {
 public:
  void Add(std::string_view value);
  // If it says true, the counts are too low, and every value must be added once more.
  bool StartRecount();

  // None if there were more values than counters.
  std::optional<int64_t> distinct() const;
  // Only those that no value without a counter could equal. A long one is right only in its first
  // kMaxHeldBytes.
  std::vector<ValueCount> Commonest(size_t limit) const;

 private:
  static constexpr size_t kCounters = 1000;

  absl::flat_hash_map<std::string, int64_t> counts_;
  int64_t shortfall_ = 0;  // The most by which any value has been undercounted.
  bool is_recounting_ = false;
};

}  // namespace tablecheck::describe
