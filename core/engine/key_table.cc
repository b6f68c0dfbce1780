#include "core/engine/key_table.h"

#include <algorithm>
#include <bit>

namespace tablecheck {
namespace {

Buffer<Key> Pairs(const uint32_t* firsts, std::span<const uint32_t> seconds) {
  Buffer<Key> pairs(seconds.size());
  std::transform(firsts, firsts + seconds.size(), seconds.begin(), pairs.data(),
                 [](uint32_t first, uint32_t second) { return Key::Pair(first, second); });
  return pairs;
}

}  // namespace

KeyTable::KeyTable(size_t width, Budget& budget) : budget_(&budget) {
  for (size_t i = 0; i < width; ++i) columns_.emplace_back(budget);
  for (size_t i = 1; i < width; ++i) pairs_.emplace_back(budget);
  grids_.resize(pairs_.size());
}

size_t KeyTable::size() const {
  if (columns_.empty()) return 1;
  return (pairs_.empty() ? columns_ : pairs_).back().size();
}

absl::Status KeyTable::Intern(std::span<const Vector> columns, size_t row_count, uint32_t* ids) {
  if (columns.empty()) {
    std::fill_n(ids, row_count, 0);
    return absl::OkStatus();
  }
  TC_RETURN_IF_ERROR(columns_[0].Intern(columns[0], ids));
  for (size_t i = 1; i < width(); ++i) {
    Buffer<uint32_t> column_ids(row_count);
    TC_RETURN_IF_ERROR(columns_[i].Intern(columns[i], column_ids.data()));
    TC_RETURN_IF_ERROR(InternPairs(i, column_ids, ids));
  }
  return absl::OkStatus();
}

absl::Status KeyTable::InternPairs(size_t column, Selection column_ids, uint32_t* ids) {
  constexpr size_t kMaxGridCells = 1 << 16;
  const size_t stride = std::bit_ceil(columns_[column].size());
  const size_t cell_count = stride * (column == 1 ? columns_[0] : pairs_[column - 2]).size();
  KeyIndex& pairs = pairs_[column - 1];
  if (cell_count > std::min(kMaxGridCells, column_ids.size() * 32)) {
    return pairs.Intern(Pairs(ids, column_ids), ids);
  }
  Grid& grid = grids_[column - 1];
  if (std::exchange(grid.stride, stride) != stride) grid.ids.clear();
  grid.ids.resize(cell_count, KeyIndex::kAbsent);
  uint32_t* const known = grid.ids.data();
  for (size_t row = 0; row < column_ids.size(); ++row) {
    uint32_t& id = known[ids[row] * stride + column_ids[row]];
    if (id == KeyIndex::kAbsent) [[unlikely]] {
      TC_ASSIGN_OR_RETURN(id, pairs.Intern(Key::Pair(ids[row], column_ids[row])));
    }
    ids[row] = id;
  }
  return absl::OkStatus();
}

absl::StatusOr<uint32_t> KeyTable::Intern(std::span<const Key> row) {
  uint32_t id = 0;
  for (size_t i = 0; i < width(); ++i) {
    TC_ASSIGN_OR_RETURN(const uint32_t column_id, columns_[i].Intern(row[i]));
    TC_ASSIGN_OR_RETURN(id, i == 0 ? column_id : pairs_[i - 1].Intern(Key::Pair(id, column_id)));
  }
  return id;
}

absl::StatusOr<Array<uint32_t>> KeyTable::Merge(const KeyTable& other) {
  Array<uint32_t> ids(*budget_);
  if (columns_.empty()) TC_RETURN_IF_ERROR(ids.GrowTo(1));
  for (size_t i = 0; i < width(); ++i) {
    TC_ASSIGN_OR_RETURN(Array<uint32_t> column_ids, columns_[i].Merge(other.columns_[i]));
    if (i == 0) {
      ids = std::move(column_ids);
      continue;
    }
    const auto renumber = [&](const Key& pair) {
      return Key::Pair(ids[pair.first()], column_ids[pair.second()]);
    };
    const Recode to_ours = renumber;
    TC_ASSIGN_OR_RETURN(ids, pairs_[i - 1].Merge(other.pairs_[i - 1], &to_ours));
  }
  return ids;
}

uint32_t KeyTable::Find(std::span<const Key> row) const {
  uint32_t id = row.empty() ? 0 : columns_[0].Find(row[0]);
  for (size_t i = 1; i < width(); ++i) {
    id = pairs_[i - 1].Find(Key::Pair(id, columns_[i].Find(row[i])));
  }
  return id;
}

void KeyTable::Narrow(size_t column, std::span<const uint32_t> column_ids, uint32_t* ids) const {
  pairs_[column - 1].Find(Pairs(ids, column_ids), ids);
}

std::vector<Vector> KeyTable::Rows(Selection ids, std::span<const Type> types) const {
  std::vector<Vector> vectors(width());
  std::vector<uint32_t> firsts(ids.begin(), ids.end());
  std::vector<uint32_t> seconds(ids.size());
  for (size_t i = width(); i-- > 1;) {
    for (size_t row = 0; row < ids.size(); ++row) {
      const Key& pair = pairs_[i - 1].key(firsts[row]);
      firsts[row] = pair.first();
      seconds[row] = pair.second();
    }
    vectors[i] = VectorOfKeys(columns_[i].keys(), seconds, types[i]);
  }
  if (width() > 0) vectors[0] = VectorOfKeys(columns_[0].keys(), firsts, types[0]);
  return vectors;
}

std::vector<Key> KeyTable::row(uint32_t id) const {
  std::vector<Key> keys(width());
  for (size_t i = width(); i-- > 1;) {
    const Key& pair = pairs_[i - 1].key(id);
    keys[i] = columns_[i].key(pair.second());
    id = pair.first();
  }
  if (!keys.empty()) keys[0] = columns_[0].key(id);
  return keys;
}

}  // namespace tablecheck
