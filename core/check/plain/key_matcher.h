// Finds the group that a claimed row names. Programs spell one value in many ways.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/engine/key_table.h"
#include "core/values/spellings.h"
#include "core/values/spelt_dates.h"

namespace tablecheck {

// Where one key column's values came from.
struct KeyOrigins {
  bool table_is_untyped = false;  // Its text is from CSV or JSON, and may stand for other values.
  bool table_is_csv = false;
  bool claim_is_csv = false;  // CSV cannot tell 310 from "310", or null from empty text.
  NumberFormat table_numbers;
  NumberFormat claim_numbers;
  DateOrder dates = DateOrder::kIso;  // Of both.
};

// A key names the group that it equals; or else the one that it spells; or else the one whose
// untyped text has the same value.
class KeyMatcher {
 public:
  // `groups`, `zone` and `budget` must outlive it.
  KeyMatcher(const KeyTable& groups, std::vector<KeyOrigins> origins, const Zone& zone,
             Budget& budget);

  // The usual case, for many rows at once. Where it gives KeyIndex::kAbsent, ask Match.
  Buffer<uint32_t> MatchQuickly(std::span<const Vector> columns) const;

  // KeyIndex::kAbsent if the key names no group. One that could name two is refused.
  absl::StatusOr<uint32_t> Match(std::span<const Cell> key);

  // A claimed cell as its column's kind of value, if it can be one. It may borrow from both.
  absl::StatusOr<Key> AsKey(size_t column, const Cell& cell, TextStore& store) const;

 private:
  // The values that the texts of one column stand for, with the ids of those texts.
  struct Meanings {
    KeyIndex values;
    Array<uint32_t> last_link;  // For each value.
    struct Link {
      uint32_t text_id;
      uint32_t earlier;
    };
    Array<Link> links;
  };

  using Candidates = std::vector<std::vector<uint32_t>>;  // For each column, ids in it.

  NumberFormat FormatOf(size_t column, const Cell& cell) const;
  absl::Status CheckIsReadable(size_t column, const Cell& cell) const;
  std::optional<Key::Kind> OnlyKind(size_t column) const;
  void AddSpelt(size_t column, const Cell& cell, std::vector<uint32_t>& ids) const;
  absl::Status AddMeant(size_t column, const Cell& cell, std::vector<uint32_t>& ids);
  absl::StatusOr<const Meanings*> MeaningsOf(size_t column);
  absl::StatusOr<uint32_t> Choose(const Candidates& candidates, std::span<const Cell> key) const;

  const KeyTable& groups_;
  std::vector<KeyOrigins> origins_;
  const Zone& zone_;
  Budget& budget_;
  std::vector<std::optional<Meanings>> meanings_;  // Made when first needed.
};

}  // namespace tablecheck
