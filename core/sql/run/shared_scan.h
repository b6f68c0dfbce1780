// Computes the aggregates of many plans in one pass over each table. What they have in common, such
// as a cast, a condition or the groups, is computed once.
#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "core/sql/run/prefix_totals.h"
#include "core/sql/run/runner.h"

namespace tablecheck {

// The aggregates that take their rows straight from a table, if the tree has no other way to one.
std::optional<std::vector<const Node*>> LeavesOf(const Node& root);

// The nodes are such leaves. They and their terms must outlive it.
class SharedScan {
  struct Tally;

 public:
  struct Ticket {
    const Node* leaf = nullptr;
    Tally* tally = nullptr;
    std::vector<Measure> measures;
  };

  // What is not required may take `spare_bytes` of memory. `job` must outlive it.
  SharedScan(Job& job, size_t spare_bytes);
  ~SharedScan();

  // It is given up at a fault, or past `max_size` groups and distinct values.
  Ticket Add(const Node& leaf, Terms& terms, size_t max_size = SIZE_MAX);
  // Its fault is the scan's, and `runner` watches its rows. Call this before the others.
  Ticket Require(const Node& leaf, Terms& terms, Runner& runner);
  // For a leaf with no keys. The result lasts as long as this.
  const PrefixTotals& AddPrefixes(const Node& leaf, Terms& terms, int64_t any_size);

  absl::Status Run();
  // After that. None if it was given up.
  static std::optional<Groups> GroupsOf(const Ticket& ticket);
  bool lacked_memory() const { return lacked_memory_; }

 private:
  struct Lane;
  struct Table;

  Ticket Enlist(const Node& leaf, Terms& terms, size_t max_size, bool is_apart);
  absl::Status Scan(Table& table);
  absl::Status AddBatch(Lane& lane, int thread, uint32_t piece, const Batch& batch,
                        size_t position);
  absl::Status AddRows(Tally& tally, KeptRows& rows, int thread, uint32_t piece, size_t row_count);
  absl::Status Finish(Tally& tally);
  Budget& BudgetOf(const Tally& tally);

  Job& job_;
  Budget spare_budget_;
  std::list<Table> tables_;
  std::atomic<bool> lacked_memory_ = false;
};

}  // namespace tablecheck
