#include "core/readers/csv/row_shape.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "core/values/cell_class.h"

namespace tablecheck {

RowShape::Kind RowShape::KindOf(std::string_view field) {
  const CellClass found = Classify(field);
  if (found == CellClass::kMark) return Kind::kEmpty;
  if (found == CellClass::kNumber) return Kind::kNumber;
  return found <= CellClass::kTime ? Kind::kMoment : Kind::kText;
}

RowShape RowShape::Of(std::span<const CsvLine> rows, size_t margin, size_t end) {
  RowShape shape{.margin = margin, .may_be_blank = std::vector<bool>(end - margin)};
  std::vector<std::array<int, 4>> counts(end - margin);
  for (bool has_started = false; const CsvLine& row : rows) {
    const std::vector<std::string_view> fields = FieldsOf(row);
    if (row.filled() == 0 && has_started) break;
    if (row.filled() == 0) continue;
    has_started = true;
    for (size_t column = 0; column < counts.size(); ++column) {
      const std::string_view field = shape.At(fields, column);
      ++counts[column][static_cast<size_t>(KindOf(field))];
      if (field.empty()) shape.may_be_blank[column] = true;
    }
  }
  for (std::array<int, 4>& count : counts) {
    count[static_cast<size_t>(Kind::kEmpty)] = 0;
    // Half of a short table's rows may be its total.
    count[static_cast<size_t>(Kind::kText)] -=
        count[static_cast<size_t>(Kind::kNumber)] > 0 ? 1 : 0;
    shape.kinds.push_back(static_cast<Kind>(std::ranges::max_element(count) - count.begin()));
  }
  return shape;
}

std::string_view RowShape::At(Fields fields, size_t column) const {
  return margin + column < fields.size() ? absl::StripAsciiWhitespace(fields[margin + column]) : "";
}

size_t RowShape::CountFilled(Fields fields) const {
  size_t count = 0;
  for (size_t column = 0; column < kinds.size(); ++column) {
    count += At(fields, column).empty() ? 0 : 1;
  }
  return count;
}

bool RowShape::HasItsKinds(Fields fields) const {
  for (size_t column = 0; column < kinds.size(); ++column) {
    const Kind kind = has_values(column) ? KindOf(At(fields, column)) : Kind::kEmpty;
    if (kind != Kind::kEmpty && kind != kinds[column]) return false;
  }
  return true;
}

bool RowShape::Fits(Fields fields) const {
  for (size_t column = 0; column < kinds.size(); ++column) {
    if (!may_be_blank[column] && At(fields, column).empty()) return false;
  }
  return fields.size() >= least_width && fields.size() <= most_width &&
         CountFilled(fields) >= std::min<size_t>(2, kinds.size()) && HasItsKinds(fields);
}

bool RowShape::HasFigures(Fields fields) const {
  for (size_t column = 0; column < kinds.size(); ++column) {
    if (has_values(column) && KindOf(At(fields, column)) == kinds[column]) return true;
  }
  return false;
}

}  // namespace tablecheck
