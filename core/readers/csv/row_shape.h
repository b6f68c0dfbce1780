// What a table's rows look like, going by its first ones.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/readers/csv/first_lines.h"

namespace tablecheck {

// All of one line's.
using Fields = std::span<const std::string_view>;

struct RowShape {
  enum class Kind : uint8_t { kEmpty, kText, kNumber, kMoment };

  static Kind KindOf(std::string_view field);
  // By the rows before the first gap. The table's columns are the fields from `margin` to `end`.
  static RowShape Of(std::span<const CsvLine> rows, size_t margin, size_t end);

  // Without outer spaces, and empty if the line lacks it.
  std::string_view At(Fields fields, size_t column) const;
  size_t CountFilled(Fields fields) const;
  // Whether it is whole, and has a value of its kind wherever rows have one.
  bool Fits(Fields fields) const;
  bool HasItsKinds(Fields fields) const;
  // Whether it has a number under some column of numbers.
  bool HasFigures(Fields fields) const;
  bool has_values(size_t column) const { return kinds[column] >= Kind::kNumber; }

  size_t margin = 0;
  // The fewest and the most fields that a row can have.
  size_t least_width = 0;
  size_t most_width = SIZE_MAX;
  std::vector<Kind> kinds;
  std::vector<bool> may_be_blank;
};

inline std::vector<std::string_view> FieldsOf(const CsvLine& line) {
  return {line.fields.begin(), line.fields.end()};
}

}  // namespace tablecheck
