// Rows of a CSV file that may not be data: empty ones, and totals.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "core/readers/csv/csv_tokenizer.h"
#include "core/readers/table_reader.h"

namespace tablecheck {

enum class RowLabel : uint8_t {
  kEmpty,
  kData,
  kNumbers,  // Data that has nothing but numbers and empty fields.
  kTotal,    // Going by its first field that is neither.
};

RowLabel LabelOf(CsvTokenizer& tokens, size_t first_field, size_t width);

// The offset of the next "total" in any letter case, or the text's size. Every total's row has one.
size_t FindTotalWord(std::string_view text, size_t from);

// What the labels of some rows come to. These merge in any order.
struct RowLabels {
  // The last row that is not empty.
  struct Last {
    int64_t piece_line = 0;
    std::string place;
    bool is_total = false;
    bool lacks_label = false;  // It has only numbers, and none under a column of text.
  };
  // What a footer says.
  struct Count {
    int64_t rows = 0;
    std::string place;
  };

  void Merge(const RowLabels& other);
  // Once they cover a file of `width` columns: adds its notes, or refuses it.
  absl::Status Settle(size_t width, const ReadContext& context) const;

  int64_t row_count = 0;  // With the totals, and without the skipped empty ones.
  int64_t total_count = 0;
  int64_t empty_count = 0;
  std::optional<Last> last;
  std::optional<Count> stated;
};

}  // namespace tablecheck
