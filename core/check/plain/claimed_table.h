// Compares a claimed table with the groups of a finished tally.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/check/plain/findings.h"
#include "core/check/plain/key_matcher.h"
#include "core/check/plain/tally.h"

namespace tablecheck::audit {

class ClaimedTable {
 public:
  // All must outlive it.
  ClaimedTable(const Question& question, const Tally& tally,
               std::span<const Spelling> table_spellings, Budget& budget, Findings& findings,
               Notes& notes);

  // For each of its files. The reader has question.claimed_columns.
  absl::Status Read(TableReader& reader, std::span<const Spelling> spellings);
  // For an empty CSV row, which is either padding or the claim that the null group's values are
  // null.
  void AddRowOfNullsIfRight();
  // Reports the groups that no row claimed.
  absl::Status Finish();

  int64_t row_count() const { return row_count_; }
  NullWords unexpected_null_words() const { return unexpected_null_words_; }

 private:
  struct Rows;

  absl::Status StartMatching(std::span<const Type> types);
  absl::Status Add(Rows& rows);
  absl::Status AddRow(const Rows& rows, size_t row);
  absl::Status AddUnexpected(std::span<const Cell> key);

  const Question& question_;
  const Tally& tally_;
  const KeyTable& groups_;
  std::span<const Spelling> table_spellings_;
  std::span<const Spelling> spellings_;
  Budget& budget_;
  Findings& findings_;
  Notes& notes_;
  std::optional<KeyMatcher> matcher_;
  std::optional<KeyMatcher> unfiltered_matcher_;
  KeyTable unexpected_keys_;
  Array<uint8_t> is_claimed_;
  int64_t row_count_ = 0;
  NullWords unexpected_null_words_ = 0;
};

}  // namespace tablecheck::audit
