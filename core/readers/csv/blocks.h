// The searches of CSV text that take 64 bytes at a time.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tablecheck {

// By the rules in csv_tokenizer.h.
struct CsvSplit {
  struct Task {
    std::string_view text;
    char delimiter = ',';
    bool takes_quotes = true;
    size_t max_rows = 0;
    // Each has room for the text's size and kSpareStarts. They gain a 0, and each next start.
    uint32_t* field_starts = nullptr;
    uint32_t* row_starts = nullptr;
  };
  static constexpr size_t kSpareStarts = 16;

  size_t field_count = 0;
  size_t row_count = 0;
  bool has_cr = false;
  bool has_quotes = false;
  bool has_inner_quotes = false;  // Whether any quoted field has a quote between its two ends.
  // Just past the first closing quote that more than spaces follow.
  std::optional<size_t> after_stray_quote;
};

CsvSplit SplitCsv(const CsvSplit::Task& task);

// The offset of the next "total" in any letter case, or the text's size.
size_t FindTotalWord(std::string_view text, size_t from);

}  // namespace tablecheck
