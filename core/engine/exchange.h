// For an audit that sees only part of its table. core/spread has the rest.
#pragma once

#include <span>

#include "core/base/notes.h"
#include "core/engine/aggregation.h"

namespace tablecheck {

// It stands between a check's rows and its groups. One run only gives it rows; another takes the
// groups of all rows from it, and judges those. Use from one thread.
class Exchange {
 public:
  struct KeyColumn {
    Type type = Type::kUntyped;
    bool is_whole = false;
  };

  static absl::Status CannotMerge() {
    return Refusal(kUnsupportedSql, "",
                   "a median, a percentile, a sum or an average of DISTINCT values and a window "
                   "all need the whole table on one machine");
  }

  virtual ~Exchange() = default;

  // Before the other two. Each run of one question has the same plan.
  virtual absl::Status Start(const Plan& plan, std::span<const KeyColumn> keys) = 0;
  virtual absl::Status Add(std::span<const Input> inputs, size_t row_count) = 0;
  // Only if it judges.
  virtual absl::Status Fill(Aggregation& groups) = 0;

  bool judges = false;
  // Whether letters outside ASCII have a case, and whether the question would care.
  bool has_all_letters = false;
  bool depends_on_letters = false;
  // In place of the reply's, since only all parts together can weigh them.
  std::set<Notes::Note> notes;
};

}  // namespace tablecheck
