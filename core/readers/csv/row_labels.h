// Rows of a CSV file that may not be data: empty ones, and totals.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "core/readers/csv/csv_tokenizer.h"
#include "core/readers/table_reader.h"

namespace tablecheck {

// What a row is, going by its first field that is not blank.
enum class RowLabel : uint8_t { kEmpty, kData, kTotal };

RowLabel LabelOf(CsvTokenizer& tokens, size_t first_field, size_t width);

// A quick test that most rows of data pass, and no other row does. It reads five bytes.
inline bool StartsLikeData(const char* row, char delimiter) {
  constexpr auto kWord = [](std::string_view letters) {
    return static_cast<uint32_t>(letters[0] | letters[1] << 8 | letters[2] << 16 |
                                 letters[3] << 24);
  };
  row += *row == '"' ? 1 : 0;
  uint32_t word = 0;
  std::memcpy(&word, row, sizeof(word));
  word |= kWord("    ");  // Lowers letters.
  return static_cast<uint8_t>(*row) > ' ' && *row != delimiter && word != kWord("tota") &&
         word != kWord("subt") && word != kWord("gran");
}

// What the labels of some rows come to. These merge in any order.
struct RowLabels {
  // The first line of a row's piece, and its number in that piece.
  using Position = std::pair<int64_t, size_t>;

  void Merge(const RowLabels& other);
  // Once they cover a file of `width` columns: adds its notes, or refuses it.
  absl::Status Settle(size_t width, const ReadContext& context) const;

  std::optional<Position> first_empty;
  std::optional<Position> last_filled;
  std::optional<std::string> last_total_place;  // Set if `last_filled` is a total.
  bool has_total = false;
};

}  // namespace tablecheck
