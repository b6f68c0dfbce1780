#include "core/engine/join_index.h"

#include <algorithm>
#include <bit>

#include "core/base/error.h"
#include "core/engine/numbers.h"
#include "core/values/rounding.h"

namespace tablecheck {
namespace {

constexpr uint32_t kAbsent = KeyIndex::kAbsent;
constexpr uint64_t kWordBits = 32;

}  // namespace

absl::StatusOr<ColumnIndex> ColumnIndex::Build(const Vector& column, bool matches_null, Job& job) {
  ColumnIndex index(matches_null, job.budget());
  TC_ASSIGN_OR_RETURN(const bool has_bits, index.TryBits(column));
  Buffer<uint32_t> ids(kBatchRows);
  for (size_t start = 0; !has_bits && start < column.size(); start += kBatchRows) {
    TC_RETURN_IF_ERROR(Work::Check());
    const size_t size = std::min(kBatchRows, column.size() - start);
    TC_RETURN_IF_ERROR(index.keys_.Intern(column.Slice(start, size), ids.data()));
  }
  return index;
}

absl::StatusOr<bool> ColumnIndex::TryBits(const Vector& column) {
  const auto* const units = column.As<int64_t>();
  if (units == nullptr || (matches_null_ && std::ranges::count(column.valid, 0) > 0)) return false;
  int64_t least = INT64_MAX;
  int64_t greatest = INT64_MIN;
  for (size_t row = 0; row < units->size(); ++row) {
    if (column.is_null(row)) continue;
    least = std::min(least, (*units)[row]);
    greatest = std::max(greatest, (*units)[row]);
  }
  // The words take no more room than a hash table would, or else stay in the processor's caches.
  const uint64_t range = static_cast<uint64_t>(greatest) - static_cast<uint64_t>(least);
  const size_t count = units->size();
  if (least > greatest || range > std::max(count * 128, std::min<size_t>(count << 17, 1 << 23))) {
    return false;
  }
  least_units_ = least;
  scale_ = column.scale;
  TC_RETURN_IF_ERROR(words_.GrowTo(range / kWordBits + 2));
  for (size_t row = 0; row < count; ++row) {
    const uint64_t bit = static_cast<uint64_t>((*units)[row]) - least;
    if (!column.is_null(row)) words_[bit / kWordBits].bits |= 1U << bit % kWordBits;
  }
  for (Word& word : words_.all()) {
    word.bits_before = static_cast<uint32_t>(unit_count_);
    unit_count_ += std::popcount(word.bits);
  }
  return true;
}

void ColumnIndex::FindUnits(std::span<const int64_t> units, uint32_t* ids) const {
  const Word* const words = words_.data();
  const uint64_t last_word = words_.size() - 1;  // It is empty.
  const auto least = static_cast<uint64_t>(least_units_);
  for (const int64_t value : units) {
    const uint64_t bit = static_cast<uint64_t>(value) - least;
    const Word word = words[std::min(bit / kWordBits, last_word)];
    const uint32_t up_to_it = word.bits << (kWordBits - 1 - bit % kWordBits);
    *ids++ = (word.bits_before + std::popcount(up_to_it) - 1) | ((up_to_it >> (kWordBits - 1)) - 1);
  }
}

absl::Status ColumnIndex::Find(const Vector& values, uint32_t* ids) const {
  Vector flat = values.Flat();
  if (words_.size() == 0) {
    TextStore store;
    TC_ASSIGN_OR_RETURN(const Buffer<Key> keys, KeysOf(flat, store));
    keys_.Find(keys, ids);
    if (matches_null_) return absl::OkStatus();
  } else if (flat = Rescaled(flat, std::max(scale_, flat.scale));
             flat.As<int64_t>() != nullptr && flat.scale == scale_) {
    FindUnits(flat.Get<int64_t>(), ids);
  } else {
    for (size_t row = 0; row < flat.size(); ++row) {
      const std::optional<Decimal> number = AsDecimal(NumberAt(flat, row));
      const std::optional<int64_t> units =
          number && number->scale() <= scale_ ? number->ShortUnitsAt(scale_) : std::nullopt;
      ids[row] = kAbsent;
      if (units) FindUnits({&*units, 1}, &ids[row]);
    }
  }
  for (size_t row = 0; row < flat.valid.size(); ++row) ids[row] |= flat.valid[row] - 1U;
  return absl::OkStatus();
}

template <typename Pair>
absl::Status JoinIndex::FindIds(std::span<const Vector> keys, std::span<uint32_t> ids,
                                Pair pair) const {
  if (keys.empty()) {
    std::ranges::fill(ids, 0);
    return absl::OkStatus();
  }
  TC_RETURN_IF_ERROR(columns_[0].Find(keys[0], ids.data()));
  for (size_t i = 1; i < keys.size(); ++i) {
    Buffer<uint32_t> found(ids.size());
    TC_RETURN_IF_ERROR(columns_[i].Find(keys[i], found.data()));
    Buffer<uint32_t> rows(ids.size());
    Buffer<Key> pairs(ids.size());
    size_t count = 0;
    for (uint32_t row = 0; row < ids.size(); ++row) {
      rows[count] = row;
      pairs[count] = Key::Pair(ids[row], found[row]);
      count += std::exchange(ids[row], kAbsent) != kAbsent && found[row] != kAbsent ? 1 : 0;
    }
    TC_RETURN_IF_ERROR(pair(i, std::span<const Key>(pairs.data(), count), found.data()));
    for (size_t j = 0; j < count; ++j) ids[rows[j]] = found[j];
  }
  return absl::OkStatus();
}

absl::StatusOr<JoinIndex> JoinIndex::Build(std::span<const Vector> columns,
                                           const std::vector<bool>& matches_null, size_t row_count,
                                           Job& job) {
  JoinIndex index(job.budget());
  for (size_t i = 0; i < columns.size(); ++i) {
    TC_ASSIGN_OR_RETURN(ColumnIndex column, ColumnIndex::Build(columns[i], matches_null[i], job));
    index.columns_.push_back(std::move(column));
    if (i > 0) index.pairs_.emplace_back(job.budget());
  }
  const auto intern = [&](size_t i, std::span<const Key> pairs, uint32_t* ids) {
    return index.pairs_[i - 1].Intern(pairs, ids);
  };
  // It holds each row's id until the rows are linked.
  TC_RETURN_IF_ERROR(index.next_rows_.GrowTo(row_count));
  for (size_t start = 0; start < row_count; start += kBatchRows) {
    TC_RETURN_IF_ERROR(Work::Check());
    const size_t size = std::min(kBatchRows, row_count - start);
    std::vector<Vector> keys;
    for (const Vector& column : columns) keys.push_back(column.Slice(start, size));
    TC_RETURN_IF_ERROR(index.FindIds(keys, index.next_rows_.all().subspan(start, size), intern));
  }
  size_t key_count = columns.empty() ? 1 : index.columns_[0].size();
  if (columns.size() > 1) key_count = index.pairs_.back().size();
  TC_RETURN_IF_ERROR(index.first_rows_.GrowTo(key_count, kNone));
  for (size_t row = row_count; row-- > 0;) {
    uint32_t& next = index.next_rows_[row];
    if (next != kAbsent) next = std::exchange(index.first_rows_[next], row);
    index.is_unique_ &= next == kNone;
  }
  return index;
}

bool JoinIndex::IsCrowded() const {
  constexpr size_t kCrowd = 32;
  if (is_unique_) return false;
  size_t pairs = 0;
  for (uint32_t row : first_rows_.all()) {
    for (size_t before = 0; row != kNone; row = After(row)) {
      pairs += 2 * before++ + 1;
      if (pairs > kCrowd * row_count()) return true;
    }
  }
  return false;
}

absl::StatusOr<Buffer<uint32_t>> JoinIndex::Find(std::span<const Vector> keys,
                                                 size_t row_count) const {
  Buffer<uint32_t> rows(row_count);
  TC_RETURN_IF_ERROR(FindIds(keys, rows, [&](size_t i, std::span<const Key> pairs, uint32_t* ids) {
    pairs_[i - 1].Find(pairs, ids);
    return absl::OkStatus();
  }));
  const uint32_t* const first_rows = first_rows_.data();
  for (uint32_t& id : rows) id = id == kAbsent ? kNone : first_rows[id];
  return rows;
}

}  // namespace tablecheck
