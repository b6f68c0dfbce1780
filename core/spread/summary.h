// What the parts of an audit have found, added up. Its size does not grow with the table.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "core/check/plain/question.h"

namespace tablecheck::spread {

struct Summary {
  // A comparison that matched no row, by the start of its note.
  using Unmatched = std::map<std::string, std::string>;

  // Of one run, which `has_rows` if it read any, or judged any group.
  static Summary Of(const v1::AuditTableResponse& reply, const Exchange& exchange, bool has_rows);
  static absl::StatusOr<Summary> Read(StateReader& reader);

  void Write(StateWriter& writer) const;
  void Merge(const Summary& other, int max_discrepancies);
  // Once it has every part.
  absl::StatusOr<v1::AuditTableResponse> ToReply(const audit::Question& question) const;

  v1::AuditTableResponse reply;  // With neither a verdict nor notes.
  bool is_judged = false;
  std::set<std::pair<std::string, std::string>> notes;
  // Among the rows, and then among the groups. Unset until a part has had some.
  std::array<std::optional<Unmatched>, 2> unmatched;
};

}  // namespace tablecheck::spread
