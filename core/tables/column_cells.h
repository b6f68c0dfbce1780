// What the cells of one untyped column stand for, where that is not just their text: blanks, marks
// for missing values, and text that differs invisibly.
#pragma once

#include <set>
#include <span>
#include <string>

#include "core/base/notes.h"
#include "core/engine/survey.h"
#include "core/tables/table_file.h"

namespace tablecheck {

// What has been seen of those. Each text is the least of its kind, so that they merge in any order.
struct OddCells {
  void Merge(const OddCells& other);
  // A file has ended, since it is only within one that the two kinds of blank tell anything.
  void EndFile();

  bool has_bare_blanks = false;
  bool has_quoted_blanks = false;
  bool has_both_blanks = false;
  bool has_dashes = false;
  std::optional<std::string> mark;       // Any that is null among values.
  std::optional<std::string> null_word;  // One that may be among text.
  std::optional<std::string> untidy;
};

// Its rules are a guess from the first rows, until Verify has seen a scan.
struct ColumnCells {
  // The cells as those rules have them. They may borrow from `cells`. Use from any thread.
  Vector Read(const Vector& cells, const TableFile& file, OddCells& seen) const;

  // By the survey so far. `has_peers` is whether the table has other columns.
  void SettleRules(bool has_peers, const Readings& readings);
  void KeepAsText(std::string_view cell);
  // Whether Verify needs a survey of all rows.
  bool needs_survey() const;
  // Whether the last scan had the right rules. If not, the next will.
  bool Verify(bool has_peers);

  void Report(std::string_view column, bool is_claim, const Reading& reading, Notes& notes) const;

  Survey survey;
  bool is_whole = false;  // Whether the survey is of all rows.
  OddCells odd;
  bool keeps_empty_text = false;
  bool holds_values = false;  // Numbers, dates or times, among which a mark is null.
  bool holds_numbers = false;
  bool stands_for_text = false;  // It claims a column of text, whatever its own cells look like.
  std::set<std::string, std::less<>> kept_marks;

 private:
  bool TellsEmptyText(bool has_peers) const;
  bool HasOnlyValues() const;
  Cell ReadOdd(const Cell& cell, const TableFile& file, OddCells& seen, TextStore& store) const;
};

}  // namespace tablecheck
