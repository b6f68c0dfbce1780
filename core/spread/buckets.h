// Sends a group, and every claimed row that could name it, to the same bucket on any machine.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/check/plain/question.h"

namespace tablecheck::spread {

class Buckets {
 public:
  // `question` must outlive it.
  Buckets(const audit::Question& question, std::span<const Exchange::KeyColumn> keys,
          uint32_t count);

  uint32_t count() const { return count_; }
  uint32_t OfGroup(std::span<const Key> keys) const;
  // For a group's keys and then one of its values, which may go anywhere.
  uint32_t OfValue(std::span<const Key> keys_and_value) const;
  // `columns` are the claimed table's keys.
  absl::StatusOr<std::vector<uint32_t>> OfClaims(std::span<const Vector> columns) const;

 private:
  uint32_t Mix(uint32_t hash, const Key& key) const;
  absl::StatusOr<Key> Meant(size_t column, const Key& claimed, TextStore& store) const;

  const audit::Question& question_;
  uint32_t count_;
  std::vector<Type> types_;
  std::vector<size_t> telling_columns_;  // Those in which only equal values match.
};

}  // namespace tablecheck::spread
