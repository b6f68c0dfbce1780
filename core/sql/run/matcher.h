// Pairs the rows of a stream with those of a table that is held.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <map>
#include "core/engine/join_index.h"
#include "core/sql/run/near_keys.h"
#include "core/sql/run/range_index.h"
#include "core/sql/run/runner.h"

namespace tablecheck {

// Conditions, as a join tests them.
struct JoinTerms {
  // `held` are the columns of one side.
  static JoinTerms Of(std::span<const Term> conditions, std::span<const Term> held);

  std::vector<Term> held_keys;
  std::vector<Term> streamed_keys;
  std::vector<bool> matches_null;
  std::vector<Place> places;  // Of those equalities.
  std::vector<Term> others;
};

struct Held {
  // For rows with those columns, which are not there yet.
  static Held For(std::vector<Term> columns, const JoinTerms& terms);

  const Vector& column(Term term) const;
  absl::StatusOr<JoinIndex> Index(const JoinTerms& terms, Job& job) const;

  std::vector<Term> columns;  // With its keys.
  Table table;
};

// Takes some columns of each side from pairs of rows.
class Pairing {
 public:
  Pairing(std::span<const Term> streamed, const Held& held, std::span<const Term> wanted);

  Batch Gather(const Batch& batch, Selection rows, Selection held_rows) const;

 private:
  struct Pick {
    std::shared_ptr<const Vector> held;
    size_t streamed = 0;
  };
  std::vector<Pick> picks_;
};

// Once it is made, many threads may use it.
class Matcher {
 public:
  // Some pairs that meet every condition.
  using PairSink = absl::FunctionRef<absl::Status(Selection rows, Selection held_rows)>;

  // Of one streamed row's pairs. More may be given.
  struct Wanted {
    size_t count = SIZE_MAX;
    // Of held values. Then it is the first `count` in this order, and all that tie with them.
    std::vector<SortTerm> order;
  };

  // `held`, `index` and `job` must outlive it.
  Matcher(std::span<const Term> streamed, const Held& held, const JoinIndex& index,
          const JoinTerms& join, Binding& binding, Job& job);

  // Call it once, before Match.
  absl::Status Prepare(const Wanted& wanted);

  // For each row, the first held one with its key, or JoinIndex::kNone.
  absl::StatusOr<Buffer<uint32_t>> FindFirsts(int thread, const Batch& batch);
  // If all are wanted, they come in the order of the streamed rows.
  absl::Status Match(int thread, const Batch& batch, PairSink sink);
  bool has_only_keys() const { return !test_; }

 private:
  struct FoundEntries {
    std::shared_ptr<const Vector> entries;
    Buffer<uint32_t> firsts;
  };

  absl::StatusOr<Buffer<uint32_t>> Find(int thread, const Batch& keys);
  absl::Status Test(int thread, const Batch& batch, Selection rows, Selection held_rows,
                    PairSink sink);
  absl::StatusOr<std::optional<Vector>> HeldValues(Term term) const;
  Buffer<uint32_t> ReachesOf(int thread, const Batch& batch, const RangeIndex& ranges);
  template <typename Candidates>
  absl::Status Try(int thread, const Batch& batch, Candidates candidates, PairSink sink);

  const Held& held_;
  const JoinIndex& index_;
  Job& job_;
  Evaluator keys_;
  std::vector<Step> key_steps_;
  Term others_;
  Pairing tested_;
  Evaluator pairs_;
  std::vector<FoundEntries> found_entries_;  // The last that each thread has seen.
  std::optional<Step> test_;
  size_t wanted_count_ = SIZE_MAX;
  bool keeps_ties_ = false;
  std::optional<RangeIndex> ranges_;      // It only proposes pairs; `test_` decides.
  std::vector<Step> bound_steps_;         // In `keys_`, for each of its bounds.
  std::map<size_t, NearKeys> near_keys_;  // By the key's position.
};

}  // namespace tablecheck
