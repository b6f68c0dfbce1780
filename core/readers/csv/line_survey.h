// Finds the lines of a table that may be no rows: totals, and notes or another table below it.
#pragma once

#include <optional>

#include "core/readers/csv/csv_layout.h"
#include "core/readers/csv/csv_tokenizer.h"
#include "core/readers/csv/total_finder.h"

namespace tablecheck {

class LineSurvey {
 public:
  // All must outlive it. `marks` may be null, and must be while another thread prints the sheet.
  LineSurvey(const CsvLayout& layout, const TextOptions& options, const SheetFacts* marks = nullptr)
      : layout_(layout), options_(options), marks_(marks), totals_(layout.shape) {}

  // The rows of a piece that `tokens` has split, as far as they start within those offsets.
  absl::Status Add(const TextPiece& piece, CsvTokenizer& tokens, size_t from = 0,
                   size_t to = SIZE_MAX);
  OddLines Finish();
  // In place of that, for only some of a table's rows: whether the whole may have odd lines.
  bool IsRemarkable(bool has_start, bool has_end);

 private:
  struct Remarks {
    int64_t begin = 0;
    int64_t first_line = 0;
    std::string text;
    bool follow_gap = false;
    bool have_rows = false;
  };

  void AddLine(LineRun line, int64_t number);
  bool IsMarked(int64_t row) const;
  bool MayBeRemark() const;

  const CsvLayout& layout_;
  const TextOptions& options_;
  const SheetFacts* marks_;
  TotalFinder totals_;
  std::vector<std::string_view> fields_;  // Of the line at hand.
  bool has_rows_ = false;
  bool is_after_gap_ = false;
  bool is_after_total_ = false;
  int64_t last_line_ = 0;
  std::optional<Remarks> notes_;
};

// What that reading leaves out, in order. It raises their doubts.
std::vector<LineRun> LinesToDrop(const OddLines& lines, const TextOptions& options,
                                 Readings readings, Notes& notes);

}  // namespace tablecheck
