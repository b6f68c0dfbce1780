// What a CSV file's first lines settle for the rest.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/readers/text_input.h"

namespace tablecheck {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct CsvLayout {
  // Leaves `input` at the first row.
  static absl::StatusOr<CsvLayout> Read(TextInput& input, const ReadContext& context,
                                        bool is_sheet);

  char delimiter = ',';
  bool is_sheet = false;
  size_t column_count = 0;
  size_t width = 0;  // Of a row, in fields. A sheet's cells beyond it belong to no column.
  bool rows_end_in_delimiter = false;  // Unlike the header.
  std::vector<size_t> positions;       // Of the wanted columns.
  std::string header_line;             // Without its end.
  bool has_space_after_delimiter = false;
  std::optional<size_t> text_column;  // The first that has mostly text.
};

}  // namespace tablecheck
