// Finds the rows of a held table that have a key.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/engine/key_index.h"
#include "core/engine/vector.h"

namespace tablecheck {

// Numbers the different values of one column from 0. Once built, many threads may use it.
class ColumnIndex {
 public:
  // `column` has no codes. Null is a value only if `matches_null`.
  static absl::StatusOr<ColumnIndex> Build(const Vector& column, bool matches_null, Job& job);

  // KeyIndex::kAbsent for a value that is not here.
  absl::Status Find(const Vector& values, uint32_t* ids) const;
  size_t size() const { return words_.size() > 0 ? unit_count_ : keys_.size(); }

 private:
  // Units that lie close together are bits, and a unit's id is the number of set bits before it.
  struct Word {
    uint32_t bits = 0;
    uint32_t bits_before = 0;
  };

  ColumnIndex(bool matches_null, Budget& budget)
      : matches_null_(matches_null), keys_(budget), words_(budget) {}

  absl::StatusOr<bool> TryBits(const Vector& column);
  void FindUnits(std::span<const int64_t> units, uint32_t* ids) const;

  bool matches_null_;
  KeyIndex keys_;  // Unless there are words.
  Array<Word> words_;
  int64_t least_units_ = 0;
  int32_t scale_ = 0;
  size_t unit_count_ = 0;
};

// With no columns, every row has the one key. Once built, many threads may use it.
class JoinIndex {
 public:
  static constexpr uint32_t kNone = KeyIndex::kAbsent;

  static absl::StatusOr<JoinIndex> Build(std::span<const Vector> columns,
                                         const std::vector<bool>& matches_null, size_t row_count,
                                         Job& job);

  // For each row of `keys`, the first row here with that key, or kNone.
  absl::StatusOr<Buffer<uint32_t>> Find(std::span<const Vector> keys, size_t row_count) const;
  // The next row with the same key, or kNone.
  uint32_t After(uint32_t row) const { return next_rows_[row]; }

  size_t key_count() const { return first_rows_.size(); }
  size_t row_count() const { return next_rows_.size(); }
  bool is_unique() const { return is_unique_; }
  // Whether the usual row shares its key with so many that trying them all costs more than a sort.
  bool IsCrowded() const;

 private:
  explicit JoinIndex(Budget& budget) : first_rows_(budget), next_rows_(budget) {}

  // Calls `pair(i, keys, ids)` to number the pairs of ids in the columns before i and in column i.
  template <typename Pair>
  absl::Status FindIds(std::span<const Vector> keys, std::span<uint32_t> ids, Pair pair) const;

  std::vector<ColumnIndex> columns_;
  std::vector<KeyIndex> pairs_;  // One for each column after the first.
  Array<uint32_t> first_rows_;
  Array<uint32_t> next_rows_;
  bool is_unique_ = true;
};

}  // namespace tablecheck
