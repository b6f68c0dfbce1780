// Sends a group, and every claimed row that could name it, to the same bucket on any machine.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/check/compare/comparison.h"
#include "core/sql/plan/node.h"

namespace tablecheck::spread {

class Buckets {
 public:
  // `keys` are the aggregate's, and `shown_count` of them are claimed.
  Buckets(std::span<const Definition> keys, size_t shown_count, const Closeness& closeness,
          uint32_t count);

  uint32_t count() const { return count_; }
  uint32_t OfGroup(std::span<const Key> keys) const;
  // For a group's keys and then one of its values, which may go anywhere.
  uint32_t OfValue(std::span<const Key> keys_and_value) const;
  // For each row of the comparer's claim.
  absl::StatusOr<std::vector<uint32_t>> OfClaims(const query::Comparer& comparer) const;

 private:
  uint32_t count_;
  bool is_close_;
  std::vector<size_t> telling_columns_;  // Those in which only equal values match.
};

}  // namespace tablecheck::spread
