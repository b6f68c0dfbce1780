// Watches an ungrouped claim while the table goes by, for the mistake of taking a preview for it.
#pragma once

#include <cstdint>
#include <optional>

#include "core/check/claim/claimed_number.h"
#include "core/engine/aggregation.h"

namespace tablecheck {

// Some prefix of a long table gives almost any short number by chance, and any count that is too
// low. So the commonest sizes of preview are always tried, and the rest only as far as the claim
// has digits to tell them apart.
class FirstRowsWatch {
 public:
  struct Match {
    int64_t rows = 0;
    Value value;
  };

  static constexpr int64_t kNever = INT64_MAX;

  // Both must outlive the watch.
  FirstRowsWatch(Measure measure, const Claimed& claimed, const Closeness& closeness);

  // The least size above `rows` that any preview has, or kNever.
  static int64_t NextPreview(int64_t rows);
  // The next number of rows after `rows` that it cares about, or kNever.
  int64_t NextSize(int64_t rows) const;

  // `aggregation` has seen the table's first `rows_read` rows, of which the filter kept some.
  void Observe(const Aggregation& aggregation, int64_t rows_read, int64_t rows_matched);

  const std::optional<Match>& match() const { return match_; }

 private:
  bool IsPreview(int64_t rows) const;

  Measure measure_;
  const Claimed& claimed_;
  const Closeness& closeness_;
  bool tries_rarer_previews_ = false;
  bool needs_own_size_ = false;  // The claim is a count that must be the preview's very size.
  int64_t any_size_limit_ = 0;
  std::optional<Match> match_;
  bool is_done_ = false;  // A preview has matched, or none could be believed.
};

}  // namespace tablecheck
