// Pairs the rows of a stream with those of a table that is held.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <map>
#include "core/engine/join_index.h"
#include "core/sql/run/near_keys.h"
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
    const Vector* held = nullptr;
    size_t streamed = 0;
  };
  std::vector<Pick> picks_;
};

// Once it is made, many threads may use it.
class Matcher {
 public:
  // Some pairs that meet every condition, in the order of the streamed rows.
  using PairSink = absl::FunctionRef<absl::Status(Selection rows, Selection held_rows)>;

  // `held`, `index` and `job` must outlive it.
  Matcher(std::span<const Term> streamed, const Held& held, const JoinIndex& index,
          const JoinTerms& join, Binding& binding, Job& job);

  // For each row, the first held one with its key, or JoinIndex::kNone.
  absl::StatusOr<Buffer<uint32_t>> FindFirsts(int thread, const Batch& batch);
  // It may skip the further pairs of a row that `sink` has marked in `is_settled`.
  absl::Status Match(int thread, const Batch& batch, PairSink sink, const Flags& is_settled = {});
  bool has_only_keys() const { return !test_; }

 private:
  absl::Status Test(int thread, const Batch& batch, Selection rows, Selection held_rows,
                    PairSink sink);

  const JoinIndex& index_;
  Job& job_;
  Evaluator keys_;
  std::vector<Step> key_steps_;
  Term others_;
  Pairing tested_;
  Evaluator pairs_;
  std::optional<Step> test_;
  std::map<size_t, NearKeys> near_keys_;  // By the key's position.
};

}  // namespace tablecheck
