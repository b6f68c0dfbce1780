// How one untyped column writes numbers and dates, as its first rows settle it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/notes.h"
#include "core/values/cell.h"
#include "core/values/number_format.h"
#include "core/values/spelt_dates.h"

namespace tablecheck {

// Where no cells have been seen, it is what the caller's options say.
struct Spelling {
  // For values that come from either column.
  static Spelling Common(const Spelling& one, const Spelling& other);

  // Call these where its cells are read so.
  void NoteNumbers(std::string_view column, Notes& notes) const;
  void NoteDates(std::string_view column, Notes& notes) const;

  NumberFormat numbers;
  DateOrder dates = DateOrder::kIso;

  bool has_marks = false;        // Points or commas, in its numbers.
  bool has_mixed_marks = false;  // It is Common to a decimal point and a decimal comma.
  bool has_dates = false;        // Most of its cells are.
  bool has_open_dates = false;   // Some have two readings, and nothing tells which is meant.
  bool has_open_commas = false;  // The same of 1,234.
  // Cells for the notes, or empty.
  std::string unusual_number;
  std::string doubtful_number;
  std::string unusual_date;
};

// The order in which to read two untyped columns, to see which of their cells are equal.
absl::StatusOr<DateOrder> SharedOrder(const Spelling& one, const Spelling& other);

class SpellingSample {
 public:
  struct Circumstances {
    bool hints_at_commas = false;   // By semicolons, or by decimal commas in other columns.
    bool is_claim = false;          // A report often has points, whatever its source has.
    bool has_other_commas = false;  // Other columns have decimal commas.
    Readings readings;
  };

  void Add(const Cell& cell);
  // `given` is from the caller's options.
  Spelling Settle(const Spelling& given, Circumstances circumstances) const;

 private:
  void AddNumber(std::string_view text);
  void AddDate(std::string_view text);
  void SettleNumbers(Circumstances circumstances, Spelling& spelling) const;
  void SettleDates(Spelling& spelling) const;

  int64_t number_count_ = 0;
  int64_t date_count_ = 0;
  int64_t other_count_ = 0;

  // The first cell of each kind, or empty.
  std::string only_with_point_;
  std::string only_with_comma_;
  std::string either_with_point_;  // 1.234
  std::string either_with_comma_;  // 1,234
  std::string not_plain_;
  std::string only_month_first_;
  std::string only_day_first_;
  std::string not_iso_;

  std::optional<std::string_view> unit_;  // Empty once a number has none.
  bool has_short_wholes_ = false;         // Such as 870.
  bool has_long_wholes_ = false;          // Such as 3410.
  bool has_typed_fractions_ = false;
  bool has_either_order_ = false;
};

}  // namespace tablecheck
