// Runs a query with each of some mistakes. Those that change only aggregates and filters share one
// pass over their table.
#pragma once

#include <list>
#include <memory>
#include <span>
#include <vector>

#include "core/check/ask/run.h"
#include "core/sql/run/shared_scan.h"

namespace tablecheck::query {

// They are bounded by counts and not by time, so that a reply is the same on any machine.
class Trials {
 public:
  static constexpr size_t kMaxMistakes = 256;
  // Of groups and distinct values that the query itself has no need of.
  static constexpr size_t kMaxAddedKeys = 100'000;
  // For those that need passes of their own. They get so many rows or so many passes, whichever
  // is more, and each gets so many pairs.
  static constexpr int64_t kMaxRows = 50'000'000;
  static constexpr int64_t kMaxPasses = 12;
  static constexpr int64_t kMaxPairsEach = 10'000'000;
  // Each length of preview up to this may be tried.
  static constexpr int64_t kMaxAnySize = 10'000;

  // `own` is the query as it was written. All must outlive it.
  Trials(const Question& question, TableCatalog& tables, Job& job, Run& own);

  // Makes the only pass over a table, for `own` and for the mistakes that cost little beside it.
  absl::Status RideAlong(const Node& leaf);
  // Otherwise this makes their pass. Only the rows that the witnesses have are wanted.
  absl::Status Start(absl::FunctionRef<bool(const Variation&)> is_wanted,
                     std::span<const Witness> witnesses, int64_t any_size);
  bool is_started() const { return is_started_; }

  // Then this gives the answer of each mistake that has one.
  void ForEach(absl::FunctionRef<void(const Variation&, const Answer&)> visit, Notes& notes);
  // For a query that is one row of totals: its values over the table's first rows, which are null
  // for a length that has none. It may be empty.
  std::span<const PrefixTotals::Length> lengths() const;
  Vector ValuesOverPrefixes(size_t column) const;

  bool has_cut() const { return !own_.root().cut.keeps_all(); }
  bool has_single_floats() const { return tables_.Any(&FileSource::has_single_floats); }

 private:
  struct Trial {
    Variation mistake;
    std::unique_ptr<Run> run;
    std::optional<std::vector<SharedScan::Ticket>> tickets;  // None if it needs its own pass.
  };

  void Enlist(absl::FunctionRef<bool(const Variation&)> is_wanted,
              std::span<const Witness> witnesses, int64_t any_size);

  const Question& question_;
  TableCatalog& tables_;
  Job& job_;
  Run& own_;
  std::list<Trial> trials_;
  std::optional<SharedScan> scan_;
  const PrefixTotals* prefixes_ = nullptr;
  size_t wanted_count_ = 0;
  size_t left_out_count_ = 0;
  bool is_started_ = false;
  bool is_riding_ = false;
};

}  // namespace tablecheck::query
