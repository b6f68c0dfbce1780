// Watches a join for text that finds no match only because of letter case or outer spaces.
#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "core/base/notes.h"
#include "core/engine/key_index.h"
#include "core/sql/syntax/tokens.h"

namespace tablecheck {

// For one key. Use from any thread.
class NearKeys {
 public:
  // `notes` and `budget` must outlive it.
  NearKeys(Vector held, std::string_view column, const Place& place, Notes& notes, Budget& budget);

  // `firsts` has JoinIndex::kNone for the keys that found no match.
  absl::Status Observe(const Vector& keys, Selection firsts);

 private:
  absl::Status Build();

  Vector held_;
  Note note_;
  Notes& notes_;
  std::atomic<bool> is_noted_ = false;
  std::once_flag built_;  // Only once a key has found no match.
  absl::Status status_;
  KeyIndex folded_;
  Array<uint32_t> first_rows_;  // For each of those.
};

}  // namespace tablecheck
