// Joins any number of inputs. The largest is streamed past the others, in an order that is chosen
// once their real sizes are known.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "core/sql/run/matcher.h"
#include "core/sql/run/runner.h"

namespace tablecheck {

class InnerJoin {
 public:
  // If the rows are for a `limit`, some of those that it would drop may be left out.
  InnerJoin(Runner& runner, const Node& node, const Node* limit = nullptr)
      : runner_(runner), job_(runner.job_), node_(node), limit_(limit) {}

  absl::Status Run(const Sink& sink);

 private:
  struct Side {
    const Node* node = nullptr;
    Held held;
    double share = 1;  // Of its tables' rows, roughly, that are left in it.
    std::map<std::vector<Term>, JoinIndex> indexes;  // By the conditions that give their keys.
  };
  struct Stage {
    Side* side = nullptr;
    JoinTerms join;
    const JoinIndex* index = nullptr;
  };

  // How `side` is joined to rows with those columns, by the conditions that they can test together.
  absl::StatusOr<Stage> StageFor(Side& side, const TermSet& columns,
                                 const std::vector<Term>& conditions);
  absl::Status Hold(const Node& input);
  absl::StatusOr<std::vector<Stage>> ChooseOrder(const Node& streamed);
  Matcher::Wanted WantedOf(const Node& input) const;
  absl::StatusOr<Sink> Probing(const Stage& stage, const Matcher::Wanted& wanted,
                               const std::vector<Term>& columns, const std::vector<Term>& outputs,
                               Sink sink);

  Runner& runner_;
  Job& job_;

  const Node& node_;
  const Node* limit_;
  std::deque<Side> sides_;
};

}  // namespace tablecheck
