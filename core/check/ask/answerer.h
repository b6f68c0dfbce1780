// Answers a question by what its tables' first rows suggest, and again if the rest prove that
// wrong.
#pragma once

#include <memory>
#include <optional>

#include "core/check/ask/run.h"

namespace tablecheck::query {

struct Answered {
  std::unique_ptr<Run> run;
  Answer answer;
};

// What another Method could change about an answer, or about its refusal.
struct Leeway {
  bool has_bounds = false;
  bool has_long_sums = false;
  bool may_be_too_eager = false;
  int64_t row_count = 0;  // That one run has read, or made by joins and series.
};

// Use from one thread.
class Answerer {
 public:
  // Supplies the run with the groups of its one leaf, from the only pass over a table that flows
  // by.
  using Flow = absl::FunctionRef<absl::Status(Run&, const Node& leaf)>;

  // `files` are those of `inputs`, perhaps with other options. All must outlive it and its answers.
  Answerer(const Question& question, Inputs& inputs, const InputFiles& files, Job& job,
           Notes& notes);

  absl::StatusOr<Answered> Ask(Flow flow);
  // After that.
  absl::StatusOr<Answered> AskWith(const Variation& variation);

  TableCatalog& tables() { return tables_; }
  // Whether a table has flowed by, and so cannot be read again.
  bool has_flowed() const { return has_flowed_; }
  const Leeway& leeway() const { return leeway_; }

 private:
  absl::StatusOr<Answered> Ask(const std::optional<Variation>& variation, const Flow* flow);
  const Node* LeafToFlowTo(Run& run) const;
  bool HasDoubts(Run& run) const;
  absl::Status StopFlowing();
  absl::Status NamingOtherDialects(const absl::Status& refusal);
  // Whether to ask again, since the tables are not what `run` took them for.
  absl::StatusOr<bool> Learn(Run& run, const absl::Status& outcome);

  const Question& question_;
  Inputs& inputs_;
  Job& job_;
  const Notes& notes_;
  TableCatalog tables_;
  bool has_flowed_ = false;
  Leeway leeway_;
};

}  // namespace tablecheck::query
