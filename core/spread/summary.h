// What the parts of an audit have found, added up. Its size does not grow with the table.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include "core/check/ask/options.h"
#include "core/engine/state_bytes.h"

namespace tablecheck::spread {

struct Summary {
  // The notes of comparisons that matched no row, by their subjects.
  using Unmatched = std::map<std::string, Note>;

  // Of one run, which `has_rows` if it read any, or judged any group.
  static Summary Of(v1::AuditTableResponse reply, const Notes& notes, bool is_judged,
                    bool has_rows);
  static absl::StatusOr<Summary> Read(StateReader& reader);

  void Write(StateWriter& writer) const;
  void Merge(const Summary& other, int max_discrepancies);
  // Once it has every part.
  absl::StatusOr<v1::AuditTableResponse> ToReply(bool is_partial, bool is_strict) const;

  v1::AuditTableResponse reply;  // With neither a verdict nor notes.
  bool is_judged = false;
  std::set<Note> notes;
  // Among the rows, and then among the groups. Unset until a part has had some.
  std::array<std::optional<Unmatched>, 2> unmatched;
};

}  // namespace tablecheck::spread
