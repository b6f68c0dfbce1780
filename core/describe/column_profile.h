// Gathers the description of one column from its batches.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/describe/cell_survey.h"
#include "core/describe/value_counts.h"
#include "core/sql/terms/reading_options.h"
#include "core/sql/terms/term.h"

namespace tablecheck::describe {

class ColumnProfile {
 public:
  ColumnProfile(const Traits& traits, const Reading& reading)
      : survey_(traits.SpellingOr(reading.spelling), reading.zone) {}

  absl::Status Add(const Vector& values);
  // If it says true, every batch must be added once more.
  bool StartRecount() { return is_recounting_ = counts_.StartRecount(); }
  // `column` has its name.
  void Conclude(ColumnDescription& column) const;

 private:
  absl::Status AddCells(const Buffer<Cell>& cells);
  absl::Status AddTyped(const Vector& values);

  CellSurvey survey_;
  ValueCounts counts_;
  int64_t null_count_ = 0;
  bool is_recounting_ = false;
};

}  // namespace tablecheck::describe
