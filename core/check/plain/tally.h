// What a question needs to know of the table.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "core/check/plain/audit.h"
#include "core/check/plain/causes.h"
#include "core/check/plain/question.h"
#include "core/engine/aggregation.h"
#include "core/sql/terms/filter_watch.h"

namespace tablecheck::audit {

// Read each file, then Finish, and only then ask. After an error, discard it.
class Tally {
 public:
  // If it `explains`, it also gathers what causes are found from. All must outlive it.
  Tally(const Question& question, const Resources& resources, bool explains, Budget& budget,
        Notes& notes);

  absl::Status Read(TableReader& reader, std::span<const Spelling> spellings);
  absl::Status Finish();

  int64_t rows_read() const { return rows_read_; }
  int64_t rows_matched() const { return rows_matched_; }
  // Those that as nulls would change a count, or what the filter keeps.
  NullWords null_words() const { return null_words_; }
  bool Saw(size_t column, Type type) const {
    return (column_facts_[column].types >> static_cast<int>(type) & 1) != 0;
  }
  const Aggregation& matched() const { return *shares_[0].matched; }
  // The same without the filter, if there is one and the rows that it drops could be aggregated.
  const Aggregation* unfiltered() const;

  bool explains() const { return explains_; }
  // Whether one thread might find a cause that there was no memory for.
  bool lacked_memory() const { return lacked_memory_; }
  // Only if it explains.
  Evidence EvidenceFor(uint32_t group, size_t measure_index) const;

 private:
  struct Bound;

  // One thread's part of the table.
  struct Share {
    std::optional<Aggregation> matched;
    std::optional<Aggregation> unfiltered;
    Frame::Memory memory;
  };

  struct ColumnFacts {
    unsigned types = 0;  // One bit for each type that it has in some file.
    std::atomic<bool> has_numbers = true;
    std::atomic<bool> has_single_floats = false;
  };

  absl::Status Add(const Bound& bound, Share& share, uint32_t piece, const Batch& batch);
  absl::StatusOr<std::vector<Input>> InputsOf(const Plan& plan, const Bound& bound, Frame& rows);
  void WatchNullWords(const Bound& bound, Frame& all, Frame& rows, Selection kept);
  absl::Status AddWatched(std::span<const Input> inputs, Selection kept, size_t row_count);
  absl::Status AddUnfiltered(const Bound& bound, Share& share, Frame& rows);
  void GiveUpUnfiltered(const absl::Status& status);
  absl::Status MergeShares(std::optional<Aggregation> Share::* part, const Plan& plan,
                           Budget& budget);

  const Question& question_;
  const Resources& resources_;
  bool explains_;
  Budget& budget_;
  Notes& notes_;
  Budget unfiltered_budget_;  // Its own, so that seeking a cause never costs a verdict.
  Plan plan_;
  std::deque<ColumnFacts> column_facts_;
  FilterWatch filter_watch_;
  std::vector<Share> shares_;
  uint32_t piece_count_ = 0;
  std::atomic<int64_t> rows_read_ = 0;
  std::atomic<int64_t> rows_matched_ = 0;
  std::atomic<NullWords> null_words_ = 0;
  std::atomic<bool> has_unfiltered_;
  std::atomic<bool> lacked_memory_ = false;
  std::vector<FirstRowsWatch> watches_;  // One for each claim of an ungrouped question.
  int64_t next_watched_size_ = FirstRowsWatch::kNever;  // Until then there is one thread.
};

}  // namespace tablecheck::audit
