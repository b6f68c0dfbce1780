// Watches an ungrouped claim while the table goes by, for the mistake of taking a preview for it.
#pragma once

#include <cstdint>
#include <optional>

#include "core/audit/question.h"
#include "core/engine/aggregation.h"

namespace tablecheck::audit {

// Some prefix of a long table gives almost any short number by chance. So the sizes that previews
// really have are always tried, and the rest only as far as the claim has digits to tell them
// apart.
class FirstRowsWatch {
 public:
  struct Match {
    int64_t rows = 0;
    Value value;
  };

  // `aggregate` must outlive the watch.
  FirstRowsWatch(const Aggregate& aggregate, std::optional<Rounding> rounding);

  // The next number of rows after `rows` that any watch could care about.
  static int64_t NextSize(int64_t rows);

  // `aggregation` has seen the table's first `rows_read` rows.
  void Observe(const Aggregation& aggregation, int64_t rows_read);

  const std::optional<Match>& match() const { return match_; }

 private:
  const Aggregate& aggregate_;
  std::optional<Rounding> rounding_;
  int64_t any_size_limit_;
  Value low_;  // With high_, a cheap bound on what could round to the claim.
  Value high_;
  std::optional<Match> match_;
  bool is_preview_match_ = false;
};

}  // namespace tablecheck::audit
