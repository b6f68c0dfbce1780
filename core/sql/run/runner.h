// Runs a planned tree. Batches are pushed from its tables to its root, on many threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/engine/table.h"
#include "core/sql/plan/node.h"
#include "core/sql/run/evaluator.h"
#include "core/sql/run/totalling.h"
#include "core/sql/terms/binding.h"
#include "core/sql/terms/filter_watch.h"

namespace tablecheck {

// Every result that a query allows.
struct Result {
  // Those of its own choice, and those that tie with them. They are in order if there is one.
  Table rows;
  // The same for rows that tie, and rising from 0. Empty if every row counts, in any order.
  Buffer<uint32_t> ranks;
  // Its own choice. Any other has as many rows of each rank.
  size_t first = 0;
  size_t count = 0;
  bool is_ordered = false;
};

// `status` of a batch that was made of those rows of another, for that other.
absl::Status InRows(Selection rows, const absl::Status& status);

// One run. Use from one thread.
class Runner {
 public:
  // Both must outlive it and its results.
  Runner(Binding& binding, Job& job) : binding_(binding), job_(job), watch_(binding.notes) {}

  // `root` is a kLimit. The first `shown_count` of `values` are what a reader would see.
  absl::StatusOr<Result> RunQuery(const Node& root, std::span<const Term> values,
                                  size_t shown_count);

  // After that. See Scalar::item.
  bool MayHaveRepeated(int item) const { return repeated_items_.contains(item); }

  // The node will give these groups, and its input will not be run.
  void Supply(const Node& aggregate, Groups groups) { supplied_[&aggregate] = std::move(groups); }
  // For whoever computes such groups. Gives `sink` the `values` of the node's rows.
  absl::Status Stream(const Node& node, std::span<const Term> values, const Sink& sink);
  // The places at which to watch rows that come to those conditions and then give those values.
  std::vector<FilterWatch::Post*> Watch(const std::vector<Term>& conditions,
                                        std::span<const Term> values, Compiler& compiler);
  // After the last row. RunQuery does this itself.
  void FinishWatching() { watch_.Finish(); }

 private:
  friend class InnerJoin;
  struct Sorted;

  // runner.cc
  // The batches have the node's columns.
  absl::Status Run(const Node& node, const Sink& sink);
  absl::StatusOr<Table> Hold(const Node& node, std::span<const Term> values);
  absl::Status Emit(size_t row_count, const RowsAt& rows, const Sink& sink);
  absl::Status Emit(const Table& rows, const Sink& sink);
  // What a node's columns are computed from.
  static std::vector<Term> ValuesOf(const Node& node);
  absl::Status RunScan(const Node& node, const Sink& sink);
  absl::Status RunShared(const Node& node, const Sink& sink);
  absl::Status RunNumbering(const Node& node, const Sink& sink);
  // Gives `sink` the `values` of those rows that meet the conditions.
  Sink Filtered(std::span<const Term> columns, std::vector<Term> conditions,
                std::span<const Term> values, const Sink& sink);

  // groups.cc
  absl::Status RunAggregate(const Node& node, const Sink& sink);

  absl::Status EmitGroups(const Node& node, const Groups& computed, const Sink& sink);

  // sorted.cc
  absl::StatusOr<Sorted> Sort(const Node& node, std::span<const Term> values);
  absl::Status RunWindow(const Node& node, const Sink& sink);
  absl::Status RunLimit(const Node& node, const Sink& sink);

  // joins.cc
  absl::Status RunJoin(const Node& node, const Sink& sink);
  void NoteRepeated(std::span<const Term> columns);

  // as_of_join.cc
  absl::Status RunAsOfJoin(const Node& node, const Sink& sink);

  // recursion.cc
  absl::Status RunRecursion(const Node& node, const Sink& sink);
  absl::Status RunLastRound(const Node& node, const Sink& sink);
  // Holds the parts of the tree that are the same in every round, and says whether any is not.
  // `stale` gains the stores that are not.
  absl::StatusOr<bool> HoldFixedParts(const Node& node, const Node& recursion,
                                      std::vector<const Node*>& stale);

  // A mistake has no warnings, nor has a recursion, which ends on a round that matches nothing.
  bool is_watchful() const {
    return last_rounds_.empty() && (!binding_.variation || !binding_.variation->is_mistake());
  }

  Binding& binding_;
  Job& job_;
  FilterWatch watch_;
  uint32_t piece_count_ = 0;
  absl::node_hash_map<const Node*, Table> stores_;  // The rows of nodes that are not run again.
  absl::node_hash_map<const Node*, Table> last_rounds_;
  absl::flat_hash_map<const Node*, Groups> supplied_;
  std::set<int> repeated_items_;
};

}  // namespace tablecheck
