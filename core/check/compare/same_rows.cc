// Pairs the rows that are the same in every column, by a hash of the whole row.
#include <algorithm>

#include <bit>
#include "absl/hash/hash.h"
#include "core/check/compare/matching.h"
#include "core/engine/functions/comparisons.h"
#include "core/engine/functions/logic.h"

namespace tablecheck::query {
namespace {

using Range = absl::FunctionRef<absl::Status(size_t start, size_t size)>;

absl::Status InParallel(size_t row_count, Job& job, Range visit) {
  uint32_t piece_count = 0;
  const auto rows_at = [&](size_t start, size_t size) -> absl::StatusOr<Batch> {
    TC_RETURN_IF_ERROR(Work::Check());
    TC_RETURN_IF_ERROR(visit(start, size));
    return Batch();
  };
  return ScanRows(row_count, rows_at, nullptr, job, piece_count);
}

absl::StatusOr<Vector> HashesOf(const Table& table, Job& job) {
  // Abseil's hash is seeded anew in each process, so that no table can be made to collide.
  const uint64_t seed = absl::HashOf(0);
  TC_ASSIGN_OR_RETURN(Vector hashes,
                      Charged({Type::kNumber, Buffer<int64_t>(table.row_count, 0)}, job.budget()));
  int64_t* const all = std::get<Buffer<int64_t>>(hashes.values).data();
  TC_RETURN_IF_ERROR(
      InParallel(table.row_count, job, [&](size_t start, size_t size) -> absl::Status {
        for (const Vector& column : table.columns) {
          TextStore store;
          TC_ASSIGN_OR_RETURN(const Buffer<Key> keys, KeysOf(column.Slice(start, size), store));
          for (size_t i = 0; i < size; ++i) {
            const uint64_t mixed =
                (static_cast<uint64_t>(all[start + i]) + keys[i].Hash(seed)) * 0x9E3779B97F4A7C15;
            all[start + i] = static_cast<int64_t>(mixed ^ mixed >> 29);
          }
        }
        return absl::OkStatus();
      }));
  return hashes;
}

// The rows that have each hash. Two hashes may be taken for one, so their rows must be verified.
class RowsByHash {
 public:
  explicit RowsByHash(Budget& budget) : slots_(budget), next_rows_(budget) {}

  absl::Status Build(std::span<const int64_t> hashes) {
    TC_RETURN_IF_ERROR(slots_.GrowTo(std::bit_ceil(hashes.size() + hashes.size() / 2 + 1)));
    TC_RETURN_IF_ERROR(next_rows_.GrowTo(hashes.size()));
    for (size_t row = hashes.size(); row-- > 0;) {
      if (row % kBatchRows == 0) TC_RETURN_IF_ERROR(Work::Check());
      if (row >= kAhead) Prefetch(hashes[row - kAhead]);
      Slot& slot = SlotFor(hashes[row]);
      next_rows_[row] = std::exchange(slot.first_row, row);
      slot.tag = TagOf(hashes[row]);
    }
    return absl::OkStatus();
  }

  // Gives each hash the first of its rows that no earlier one has had, or kNone.
  absl::Status Take(std::span<const int64_t> hashes, std::span<uint32_t> rows) {
    for (size_t i = 0; i < hashes.size(); ++i) {
      if (i % kBatchRows == 0) TC_RETURN_IF_ERROR(Work::Check());
      if (i + kAhead < hashes.size()) Prefetch(hashes[i + kAhead]);
      Slot& slot = SlotFor(hashes[i]);
      rows[i] = slot.first_row;
      if (slot.first_row != kNone) slot.first_row = next_rows_[slot.first_row];
    }
    return absl::OkStatus();
  }

 private:
  static constexpr size_t kAhead = 24;

  struct Slot {
    uint32_t tag = 0;  // 0 if it is free.
    uint32_t first_row = kNone;
  };

  static uint32_t TagOf(uint64_t hash) { return hash >> 32 | 1; }
  void Prefetch(uint64_t hash) const { __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]); }
  Slot& SlotFor(uint64_t hash) {
    size_t at = hash & (slots_.size() - 1);
    while (slots_[at].tag != 0 && slots_[at].tag != TagOf(hash)) {
      at = (at + 1) & (slots_.size() - 1);
    }
    return slots_[at];
  }

  Array<Slot> slots_;
  Array<uint32_t> next_rows_;
};

// Drops the pairs that differ, or that have an oddity.
absl::Status Verify(std::span<const ColumnPair> columns, const Table& claimed,
                    const Table& computed, std::span<uint32_t> row_of, Job& job) {
  return InParallel(row_of.size(), job, [&](size_t start, size_t size) -> absl::Status {
    Buffer<uint32_t> rows(size);
    for (size_t i = 0; i < size; ++i) rows[i] = row_of[start + i] == kNone ? 0 : row_of[start + i];
    for (size_t column = 0; column < columns.size(); ++column) {
      if (columns[column].has_bounds()) {
        for (size_t claim = start; claim < start + size; ++claim) {
          if (row_of[claim] != kNone && !columns[column].Holds(claim, row_of[claim])) {
            row_of[claim] = kNone;
          }
        }
        continue;
      }
      TC_ASSIGN_OR_RETURN(const Vector same, AreSame(claimed.columns[column].Slice(start, size),
                                                     computed.columns[column].Gather(rows)));
      for (size_t i = 0; i < size; ++i) {
        if (same.Get<uint8_t>()[i] == 0 ||
            columns[column].equated().claimed.oddity(start + i) != kNoOddity) {
          row_of[start + i] = kNone;
        }
      }
    }
    return absl::OkStatus();
  });
}

}  // namespace

absl::Status MatchSameRows(std::span<const ColumnPair> columns, Matching& matching, Job& job) {
  Table claimed{matching.row_of.size()};
  Table computed{matching.claim_of.size()};
  if (claimed.row_count == 0 || computed.row_count == 0) {
    return absl::OkStatus();
  }
  for (const ColumnPair& column : columns) {
    // Bounds have no hash.
    computed.columns.push_back(column.has_bounds()
                                   ? Vector::Nulls(Type::kBoolean, computed.row_count)
                                   : column.equated().computed);
    claimed.columns.push_back(column.has_bounds() ? Vector::Nulls(Type::kBoolean, claimed.row_count)
                                                  : column.equated().claimed.values);
  }
  TC_ASSIGN_OR_RETURN(const Vector hashes, HashesOf(computed, job));
  TC_ASSIGN_OR_RETURN(const Vector claimed_hashes, HashesOf(claimed, job));
  RowsByHash index(job.budget());
  TC_RETURN_IF_ERROR(index.Build(hashes.Get<int64_t>()));
  const std::span<uint32_t> row_of = matching.row_of.all();
  TC_RETURN_IF_ERROR(index.Take(claimed_hashes.Get<int64_t>(), row_of));
  TC_RETURN_IF_ERROR(Verify(columns, claimed, computed, row_of, job));
  for (uint32_t claim = 0; claim < claimed.row_count; ++claim) {
    if (row_of[claim] != kNone) matching.Pair(claim, row_of[claim]);
  }
  return absl::OkStatus();
}

}  // namespace tablecheck::query
