// Pairs the rows that are the same in every column, by a hash of the whole row.
#include <algorithm>
#include <bit>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "core/check/compare/matching.h"

namespace tablecheck::query {
namespace {

absl::StatusOr<Array<uint64_t>> HashesOf(std::span<const Vector* const> columns, Selection rows,
                                         Job& job) {
  // Abseil's hash is seeded anew in each process, so that no table can be made to collide.
  const uint64_t seed = absl::HashOf(0);
  Array<uint64_t> hashes(job.budget());
  TC_RETURN_IF_ERROR(hashes.GrowTo(rows.size()));
  TC_RETURN_IF_ERROR(InParallel(rows.size(), job, [&](size_t start, size_t size) -> absl::Status {
    const Selection some = rows.subspan(start, size);
    const auto is_gap = [](uint32_t row, uint32_t next) { return next != row + 1; };
    const bool are_adjacent = std::ranges::adjacent_find(some, is_gap) == some.end();
    for (const Vector* column : columns) {
      TextStore store;
      const Vector values = are_adjacent ? column->Slice(some[0], size) : column->Gather(some);
      TC_ASSIGN_OR_RETURN(const Buffer<Key> keys, KeysOf(values, store));
      for (size_t i = 0; i < size; ++i) {
        const uint64_t mixed = (hashes[start + i] + keys[i].Hash(seed)) * 0x9E3779B97F4A7C15;
        hashes[start + i] = mixed ^ mixed >> 29;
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

  absl::Status Build(std::span<const uint64_t> hashes) {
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
  absl::Status Take(std::span<const uint64_t> hashes, std::span<uint32_t> rows) {
    for (size_t i = 0; i < hashes.size(); ++i) {
      if (i % kBatchRows == 0) TC_RETURN_IF_ERROR(Work::Check());
      if (i + kAhead < hashes.size()) Prefetch(hashes[i + kAhead]);
      Slot& slot = SlotFor(hashes[i]);
      rows[i] = slot.first_row;
      if (slot.first_row != kNone) slot.first_row = next_rows_[slot.first_row];
    }
    return absl::OkStatus();
  }

  // The same for two hashes that may have been taken for one.
  static uint32_t TagOf(uint64_t hash) { return hash >> 32 | 1; }

 private:
  static constexpr size_t kAhead = 24;

  struct Slot {
    uint32_t tag = 0;  // 0 if it is free.
    uint32_t first_row = kNone;
  };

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

// For each claimed row, whether it differs from the row at its place in `rows`, if it has one.
absl::StatusOr<Array<uint8_t>> FindFalsePairs(std::span<const ColumnPair> columns,
                                              Selection claimed_rows, Selection rows,
                                              Selection places, Job& job) {
  Array<uint8_t> is_false(job.budget());
  TC_RETURN_IF_ERROR(is_false.GrowTo(places.size()));
  TC_RETURN_IF_ERROR(InParallel(places.size(), job, [&](size_t start, size_t size) -> absl::Status {
    std::vector<uint32_t> paired;
    std::vector<uint32_t> claims;
    std::vector<uint32_t> partners;
    for (size_t i = start; i < start + size; ++i) {
      if (places[i] == kNone) continue;
      paired.push_back(i);
      claims.push_back(claimed_rows[i]);
      partners.push_back(rows[places[i]]);
    }
    if (paired.empty()) return absl::OkStatus();
    for (const ColumnPair& column : columns) {
      TC_ASSIGN_OR_RETURN(const Flags same, column.AreSame(claims, partners));
      for (size_t i = 0; i < paired.size(); ++i) {
        if (same[i] == 0) is_false[paired[i]] = 1;
      }
    }
    return absl::OkStatus();
  }));
  return is_false;
}

}  // namespace

absl::Status InParallel(size_t count, Job& job,
                        absl::FunctionRef<absl::Status(size_t start, size_t size)> visit) {
  uint32_t piece_count = 0;
  const auto rows_at = [&](size_t start, size_t size) -> absl::StatusOr<Batch> {
    TC_RETURN_IF_ERROR(Work::Check());
    TC_RETURN_IF_ERROR(visit(start, size));
    return Batch();
  };
  return ScanRows(count, rows_at, nullptr, job, piece_count);
}

absl::StatusOr<Unsettled> MatchSameRows(std::span<const ColumnPair> columns, Selection claimed_rows,
                                        Selection rows, Matching& matching, Job& job) {
  Unsettled rest;
  if (claimed_rows.empty() || rows.empty()) return rest;
  std::vector<const Vector*> claimed;
  std::vector<const Vector*> computed;
  for (const ColumnPair& column : columns) {
    // Bounds have no hash.
    if (column.has_bounds()) continue;
    claimed.push_back(&column.equated().claimed.values);
    computed.push_back(&column.equated().computed);
  }
  TC_ASSIGN_OR_RETURN(const Array<uint64_t> hashes, HashesOf(computed, rows, job));
  TC_ASSIGN_OR_RETURN(const Array<uint64_t> claimed_hashes, HashesOf(claimed, claimed_rows, job));
  Array<uint32_t> places(job.budget());
  TC_RETURN_IF_ERROR(places.GrowTo(claimed_rows.size()));
  {
    RowsByHash index(job.budget());
    TC_RETURN_IF_ERROR(index.Build(hashes.all()));
    TC_RETURN_IF_ERROR(index.Take(claimed_hashes.all(), places.all()));
  }
  TC_ASSIGN_OR_RETURN(const Array<uint8_t> is_false,
                      FindFalsePairs(columns, claimed_rows, rows, places.all(), job));
  // One false pair unsettles all that share its hash, so that no pairing depends on the seed.
  absl::flat_hash_set<uint32_t> doubted;
  Charge charge(job.budget());
  TC_RETURN_IF_ERROR(charge.Add(std::ranges::count(is_false.all(), 1) * 4 * sizeof(uint32_t)));
  for (size_t i = 0; i < claimed_rows.size(); ++i) {
    if (is_false[i] != 0) doubted.insert(RowsByHash::TagOf(claimed_hashes[i]));
  }
  const auto is_doubted = [&](uint64_t hash) {
    return !doubted.empty() && doubted.contains(RowsByHash::TagOf(hash));
  };
  for (size_t i = 0; i < claimed_rows.size(); ++i) {
    if (is_doubted(claimed_hashes[i])) {
      rest.claimed_rows.push_back(claimed_rows[i]);
    } else if (places[i] != kNone) {
      matching.Pair(claimed_rows[i], rows[places[i]]);
    }
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    if (is_doubted(hashes[i])) rest.rows.push_back(rows[i]);
  }
  return rest;
}

}  // namespace tablecheck::query
