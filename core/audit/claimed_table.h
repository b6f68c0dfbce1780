// Compares a claimed table with the groups of a finished tally.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/audit/findings.h"
#include "core/audit/tally.h"
#include "core/verdict/key_matcher.h"

namespace tablecheck::audit {

class ClaimedTable {
 public:
  // All must outlive it.
  ClaimedTable(const Question& question, const Tally& tally, Budget& budget, Findings& findings);

  // Call each once. The reader has question.claimed_columns.
  absl::Status Read(TableReader& reader, const Resources& resources);
  // For an empty CSV row, which is either padding or the claim that the null group's values are
  // null.
  void AddRowOfNullsIfRight();
  // Reports the groups that no row claimed.
  absl::Status Finish();

  int64_t row_count() const { return row_count_; }

 private:
  struct Rows;

  absl::Status Add(Rows& rows);
  absl::Status AddRow(const Rows& rows, size_t row);
  absl::Status AddUnexpected(std::span<const Cell> key);

  const Question& question_;
  const Tally& tally_;
  const KeyTable& groups_;
  Budget& budget_;
  Findings& findings_;
  std::optional<KeyMatcher> matcher_;
  std::optional<KeyMatcher> unfiltered_matcher_;
  KeyTable unexpected_keys_;
  Array<uint8_t> is_claimed_;
  int64_t row_count_ = 0;
};

}  // namespace tablecheck::audit
