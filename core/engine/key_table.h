#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/engine/key_index.h"

namespace tablecheck {

// Numbers the distinct rows of some key columns from 0, as first seen. Each column numbers its own
// values, so a long text is kept once, and a dictionary is looked up once, however many rows have
// it. With no columns there is one row. After an error, discard it.
class KeyTable {
 public:
  KeyTable(size_t width, Budget& budget);

  // Sets the id of each of `row_count` rows, adding those that are new.
  absl::Status Intern(std::span<const Vector> columns, size_t row_count, uint32_t* ids);
  absl::StatusOr<uint32_t> Intern(std::span<const Key> row);
  // Adds the other's rows, and gives the id here of each.
  absl::StatusOr<Array<uint32_t>> Merge(const KeyTable& other);

  // These give KeyIndex::kAbsent for a row that is not here.
  uint32_t Find(std::span<const Key> row) const;
  // A row is sought a column at a time. `ids` starts as the rows' ids in column 0, and each later
  // column narrows it with the rows' ids in that one.
  void Narrow(size_t column, std::span<const uint32_t> column_ids, uint32_t* ids) const;

  std::vector<Key> row(uint32_t id) const;
  // Some rows, with a type for each column. They borrow from this table.
  std::vector<Vector> Rows(Selection ids, std::span<const Type> types) const;
  const KeyIndex& column(size_t i) const { return columns_[i]; }
  size_t width() const { return columns_.size(); }
  size_t size() const;

 private:
  // While two sets of ids are small, their pairs are found by position and not by hash.
  struct Grid {
    size_t stride = 0;
    std::vector<uint32_t> ids;
  };

  absl::Status InternPairs(size_t column, Selection column_ids, uint32_t* ids);

  Budget* budget_;
  std::vector<KeyIndex> columns_;
  // pairs_[i] joins a row's id over the columns up to i with its id in column i + 1.
  std::vector<KeyIndex> pairs_;
  std::vector<Grid> grids_;  // One for each of pairs_.
};

}  // namespace tablecheck
