// Compares a claimed table, a row at a time, with the groups of a finished tally.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/audit/cleaning.h"
#include "core/audit/findings.h"
#include "core/audit/tally.h"

namespace tablecheck::audit {

class ClaimedTable {
 public:
  // All must outlive it.
  ClaimedTable(const Question& question, Tally& tally, Findings& findings, Notes& notes);

  // Call before the first row if either table is CSV, which has no types: a key then names the
  // group that prints the same.
  absl::Status MatchByText();

  // The row has question.claimed_columns.
  absl::Status AddRow(std::span<Cell> row);

  // For an empty CSV row, which is either padding or the claim that the null group's values are
  // null.
  void AddRowOfNullsIfRight();

  // Reports the groups that no row claimed.
  absl::Status Finish();

 private:
  // What a key column holds, apart from nulls.
  struct Kinds {
    bool text = false;
    bool booleans = false;
    bool numbers = false;
  };

  Key Print(Key key);
  void Respell(std::span<Cell> key);
  absl::Status CheckMemory();

  const Question& question_;
  Tally& tally_;
  const KeyIndex& groups_;
  Findings& findings_;
  Cleaner cleaner_;
  bool by_text_ = false;
  std::vector<Kinds> kinds_;
  std::optional<KeyIndex> printed_groups_;  // Numbered like groups_. Unset if they are all text.
  KeyIndex unexpected_keys_;
  std::vector<bool> is_claimed_;
  std::vector<Claimed> values_;
  std::vector<Cell> printed_key_;
  std::vector<std::string> printed_texts_;
};

}  // namespace tablecheck::audit
