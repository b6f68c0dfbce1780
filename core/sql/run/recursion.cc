// The part of Runner for WITH RECURSIVE.
#include "absl/strings/str_cat.h"
#include "core/base/work.h"
#include "core/engine/key_table.h"
#include "core/sql/run/runner.h"

namespace tablecheck {
namespace {

constexpr size_t kMaxRounds = 100'000;
constexpr size_t kMaxRecursiveRows = 10'000'000;
constexpr size_t kMaxRecursiveBytes = 256 << 20;  // Of text and of long numbers.

// Keeps the rows whose keys, which are the columns after the first `width`, have not been seen.
absl::StatusOr<Table> OnlyNewRows(Table rows, size_t width, KeyTable& seen, Budget& budget) {
  std::vector<uint32_t> kept;
  for (size_t start = 0; start < rows.row_count; start += kBatchRows) {
    const Batch batch = rows.Slice(start, std::min(kBatchRows, rows.row_count - start));
    Buffer<uint32_t> ids(batch.row_count);
    size_t next = seen.size();
    TC_RETURN_IF_ERROR(
        seen.Intern(std::span(batch.columns).subspan(width), ids.size(), ids.data()));
    for (size_t i = 0; i < ids.size(); ++i) {
      if (ids[i] != next) continue;
      kept.push_back(start + i);
      ++next;
    }
  }
  rows.columns.resize(width);
  return SelectRows(rows, kept, budget);
}

}  // namespace

absl::StatusOr<bool> Runner::HoldFixedParts(const Node& node, const Node& recursion,
                                            std::vector<const Node*>& stale) {
  if (node.kind == Node::Kind::kLastRound) return node.store == &recursion;
  if (node.kind == Node::Kind::kShared) {
    if (std::ranges::count(stale, node.store) > 0) return true;
    TC_ASSIGN_OR_RETURN(const bool changes, HoldFixedParts(*node.store, recursion, stale));
    if (changes) stale.push_back(node.store);
    return changes;
  }
  std::vector<const Node*> fixed;
  for (const Node* input : node.inputs) {
    TC_ASSIGN_OR_RETURN(const bool changes, HoldFixedParts(*input, recursion, stale));
    if (!changes) fixed.push_back(input);
  }
  if (fixed.size() == node.inputs.size()) return false;
  for (const Node* input : fixed) {
    TC_ASSIGN_OR_RETURN(Table rows, Hold(*input, input->columns));
    stores_[input] = std::move(rows);
  }
  return true;
}

absl::Status Runner::RunLastRound(const Node& node, const Sink& sink) {
  const Table& last = last_rounds_.at(node.store);
  Table rows{last.row_count};
  for (const Definition& each : node.definitions) {
    rows.columns.push_back(last.columns[each.position]);
  }
  return Emit(rows, sink);
}

absl::Status Runner::RunRecursion(const Node& node, const Sink& sink) {
  const std::vector<Term> columns = OutputsOf(node);
  std::vector<Term> values = columns;
  for (const Definition& key : node.keys) values.push_back(key.value);
  const Sink give = Filtered(columns, {}, node.columns, sink);
  std::vector<const Node*> stale;
  KeyTable seen(node.keys.size(), job_.budget());
  std::atomic<size_t> row_count = 0;
  std::atomic<size_t> bytes = 0;
  const auto endless = [&](std::string_view limit) {
    return node.place.Refuse(kLimitExceeded, absl::StrCat("the recursion has not ended after ",
                                                          limit, "; give it a WHERE that ends it"));
  };
  for (size_t round = 0, given = 0; given < node.cut.count.value_or(SIZE_MAX); ++round) {
    if (round > kMaxRounds) return endless(absl::StrCat(kMaxRounds, " rounds"));
    if (round == 1) TC_RETURN_IF_ERROR(HoldFixedParts(*node.inputs[1], node, stale).status());
    TableBuilder builder(TypesOf(values), job_);
    TC_RETURN_IF_ERROR(Stream(*node.inputs[round == 0 ? 0 : 1], values,
                              [&](int thread, uint32_t piece, const Batch& batch) {
                                if (round == 0) return builder.Add(thread, piece, batch);
                                for (const Vector& column : batch.columns) {
                                  bytes += HeapBytes(column);
                                }
                                row_count += batch.row_count;
                                if (row_count > kMaxRecursiveRows)
                                  return endless(absl::StrCat(kMaxRecursiveRows, " rows"));
                                if (bytes > kMaxRecursiveBytes)
                                  return endless(
                                      absl::StrCat(kMaxRecursiveBytes >> 20, " MiB of values"));
                                return builder.Add(thread, piece, batch);
                              }));
    TC_ASSIGN_OR_RETURN(Table rows, std::move(builder).Finish());
    if (!node.keys.empty()) {
      TC_ASSIGN_OR_RETURN(rows, OnlyNewRows(std::move(rows), columns.size(), seen, job_.budget()));
    }
    for (const Node* store : stale) stores_.erase(store);
    if (rows.row_count == 0) break;
    given += rows.row_count;
    TC_RETURN_IF_ERROR(Emit(last_rounds_[&node] = std::move(rows), give));
  }
  last_rounds_.erase(&node);
  return absl::OkStatus();
}

}  // namespace tablecheck
