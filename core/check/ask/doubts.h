// The one rule for a file that has a second fair reading: decide under both, and refuse if the
// verdicts differ.
#pragma once

#include <set>
#include <string>

#include "absl/functional/function_ref.h"
#include "core/check/compare/verdict.h"

namespace tablecheck::query {

// A check under one reading of its files.
struct Outcome {
  absl::StatusOr<Verdict> verdict;
  std::set<Note> notes;
  std::set<RaisedDoubt> doubts;
};

struct Reader {
  // Checks under those readings of the tables and of the claim. It may leave causes unsought.
  absl::FunctionRef<Outcome(Readings tables, Readings claim, bool explains)> check;
  bool is_diff = false;
  bool has_one_file = false;
  bool can_read_again = true;
};

// `first` is under the usual reading. The result has a verdict only if every fair reading gives it.
Outcome WeighDoubts(Outcome first, const Reader& reader);

// For someone who has asked no question yet.
std::string AsNote(const RaisedDoubt& doubt);

}  // namespace tablecheck::query
