// Pairs the rows that are the same in every column, by a hash of the whole row.
#include <algorithm>

#include "core/check/compare/matching.h"
#include "core/engine/functions/comparisons.h"
#include "core/engine/functions/logic.h"
#include "core/engine/join_index.h"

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
                (static_cast<uint64_t>(all[start + i]) + keys[i].Hash(0x243F6A8885A308D3)) *
                0x9E3779B97F4A7C15;
            all[start + i] = static_cast<int64_t>(mixed ^ mixed >> 29);
          }
        }
        return absl::OkStatus();
      }));
  return hashes;
}

// Drops the pairs that differ, or that have an oddity.
absl::Status Verify(std::span<const ColumnPair> columns, const Table& claimed,
                    const Table& computed, std::span<uint32_t> row_of, Job& job) {
  return InParallel(row_of.size(), job, [&](size_t start, size_t size) -> absl::Status {
    Buffer<uint32_t> rows(size);
    for (size_t i = 0; i < size; ++i) rows[i] = row_of[start + i] == kNone ? 0 : row_of[start + i];
    for (size_t column = 0; column < columns.size(); ++column) {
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
    computed.columns.push_back(column.equated().computed);
    claimed.columns.push_back(column.equated().claimed.values);
  }
  TC_ASSIGN_OR_RETURN(const Vector hashes, HashesOf(computed, job));
  TC_ASSIGN_OR_RETURN(const Vector claimed_hashes, HashesOf(claimed, job));
  TC_ASSIGN_OR_RETURN(const JoinIndex index,
                      JoinIndex::Build({&hashes, 1}, {false}, computed.row_count, job));
  const std::span<uint32_t> row_of = matching.row_of.all();
  TC_RETURN_IF_ERROR(
      InParallel(claimed.row_count, job, [&](size_t start, size_t size) -> absl::Status {
        TC_ASSIGN_OR_RETURN(const Buffer<uint32_t> firsts,
                            index.Find({{claimed_hashes.Slice(start, size)}}, size));
        std::ranges::copy(firsts, &row_of[start]);
        return absl::OkStatus();
      }));
  // For the first of some equal rows: the next of them that is free.
  Array<uint32_t> next_free(job.budget());
  TC_RETURN_IF_ERROR(next_free.Reserve(computed.row_count));
  for (uint32_t row = 0; row < computed.row_count; ++row) next_free.Append(row);
  for (uint32_t& row : row_of) {
    if (row == kNone) continue;
    uint32_t& next = next_free[row];
    row = next;
    if (next != kNone) next = index.is_unique() ? kNone : index.After(next);
  }
  TC_RETURN_IF_ERROR(Verify(columns, claimed, computed, row_of, job));
  for (uint32_t claim = 0; claim < claimed.row_count; ++claim) {
    if (row_of[claim] != kNone) matching.Pair(claim, row_of[claim]);
  }
  return absl::OkStatus();
}

}  // namespace tablecheck::query
