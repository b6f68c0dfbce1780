// What a question needs to know of the table, gathered in the table's order.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/audit/first_rows.h"
#include "core/audit/preparation.h"
#include "core/audit/question.h"
#include "core/engine/aggregation.h"

namespace tablecheck::audit {

absl::Status OutOfMemory(size_t max_memory_bytes);

class Tally {
 public:
  // `question` and `notes` must outlive the tally.
  Tally(const Question& question, size_t max_memory_bytes, Notes& notes);

  // After an error, discard the tally.
  absl::Status Add(const PreparedRows& prepared);

  // Frees what only explains, if that is needed to fit `extra_bytes` more. False if they still do
  // not fit.
  bool MakeRoom(size_t extra_bytes);

  int64_t rows_read() const { return rows_read_; }
  int64_t rows_matched() const { return rows_matched_; }
  size_t max_memory_bytes() const { return max_memory_bytes_; }
  const Aggregation& matched() const { return matched_; }
  // The same without the filter, if there is one and the rows that it drops could be aggregated.
  const Aggregation* unfiltered() const { return unfiltered_ ? &*unfiltered_ : nullptr; }
  // Whether the input's sum, minimum and maximum are known, asked for or not.
  bool has_numbers(size_t input) const { return has_numbers_[input]; }
  // Whether a key or a distinct value was anything but text.
  bool has_typed_keys() const { return has_typed_keys_; }
  // One for each claim of an ungrouped question.
  const std::vector<FirstRowsWatch>& watches() const { return watches_; }

 private:
  void AddMatched(const PreparedRows& prepared);

  size_t max_memory_bytes_;
  Notes& notes_;
  Aggregation matched_;
  std::optional<Aggregation> unfiltered_;
  std::vector<bool> has_numbers_;
  std::vector<FirstRowsWatch> watches_;
  int64_t next_watched_size_ = 1;
  int64_t rows_read_ = 0;
  int64_t rows_matched_ = 0;
  bool has_typed_keys_ = false;
};

}  // namespace tablecheck::audit
