// What a CSV file's first lines settle for the rest.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/readers/csv/row_shape.h"
#include "core/readers/printed_sheet.h"
#include "core/readers/text_input.h"

namespace tablecheck {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct CsvLayout {
  // Leaves `input` at the first row. `sheet` is null for CSV.
  static absl::StatusOr<CsvLayout> Read(TextInput& input, const ReadContext& context,
                                        const SheetFacts* sheet);

  // Such as "line 4" or Sales!A4. `field` counts from the line's start.
  std::string PlaceOf(int64_t line, std::optional<size_t> field = std::nullopt) const;

  char delimiter = ',';
  const SheetFacts* sheet = nullptr;
  size_t column_count = 0;
  size_t width = 0;  // Of a row, in fields. A sheet's cells beyond it belong to no column.
  bool rows_end_in_delimiter = false;  // Unlike the header.
  std::vector<size_t> positions;       // Of the wanted columns.
  std::string header_line;             // Without its end. Empty if there is none.
  std::optional<LineRun> header_among_rows;
  bool has_space_after_delimiter = false;
  bool keeps_empty_rows = false;
  RowShape shape;
};

}  // namespace tablecheck
