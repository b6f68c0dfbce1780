// One file of a table, of any size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/base/notes.h"
#include "core/engine/scanner.h"
#include "core/readers/columns.h"
#include "core/readers/odd_lines.h"

namespace tablecheck {

// Fills the start of the buffer and says how much; 0 only at the end, and from then on.
using ByteSource = std::function<absl::StatusOr<size_t>(std::span<char>)>;

enum class Quotes : uint8_t { kDouble, kNone, kBackslash };

struct TextOptions {
  bool operator==(const TextOptions&) const = default;

  std::string encoding;  // Empty for UTF-8.
  std::optional<char> delimiter;
  bool numbers_have_commas = false;
  std::optional<Quotes> quotes;  // If unset they are doubled, and a doubtful use is refused.
  bool takes_short_rows = false;
  // If one of these is unset, lines that it could concern raise a doubt.
  std::optional<bool> skip_total_rows;
  std::optional<int> header_line;  // 0 if there is none.
  std::optional<int> unit_lines;
  std::optional<int> footer_lines;
  std::optional<bool> keeps_empty_rows;
  bool repeats_merged_numbers = false;
  // Whether that option was given for all of a check's files.
  bool shares_header_line = false;
  bool shares_footer_lines = false;
  bool is_claim = false;
  bool is_in_diff = false;
};

// What a reader needs besides its bytes. All of it must outlive the reader.
struct ReadContext {
  Columns& columns;
  Notes& notes;
  const TextOptions& text;
  const Resources& resources;
  std::span<const std::string> null_tokens;
  std::string_view sheet;   // Of a workbook; empty for its only one.
  bool is_preview = false;  // Only its first rows are wanted, and then it will be read again.
  Readings readings;
  const OddLines* odd_lines = nullptr;  // Null until they have been sought.
  // Where a reader may leave the file's parsed index for the next reading, if anywhere.
  std::shared_ptr<void>* kept_index = nullptr;
};

class TableReader {
 public:
  struct Layout {
    // Under the same options, readers of one file that agree on this give the same batches.
    std::string rows;
    std::vector<size_t> positions;  // Of the wanted columns.
  };

  virtual ~TableReader() = default;

  // The type of each wanted column, which it has in every batch.
  virtual std::vector<Type> types() const = 0;
  // The decimal places that a wanted column of numbers is declared with.
  virtual std::optional<int> places(size_t /*column*/) const { return std::nullopt; }
  virtual NumberKind number_kind(size_t /*column*/) const { return NumberKind::kDecimal; }
  // If the file says so before it is read.
  virtual std::optional<int64_t> row_count() const { return std::nullopt; }
  virtual bool has_semicolons() const { return false; }  // Between its fields.
  // Before a scan, if its cells are all plain text that may be kept for another.
  virtual std::optional<Layout> layout() const { return std::nullopt; }
  // Each is used by one thread, and must not outlive the reader.
  virtual std::unique_ptr<Scanner> NewScanner() = 0;
  // Called once every piece has been scanned without a fault, and the scanners are gone.
  virtual absl::Status Finish() { return absl::OkStatus(); }

  // After that, if the context had no odd lines: whether they are worth seeking.
  virtual bool may_have_odd_lines() const { return false; }
  // In place of a scan. It is several times slower.
  virtual absl::StatusOr<OddLines> FindOddLines() { return OddLines(); }
};

using OpenedReader = absl::StatusOr<std::unique_ptr<TableReader>>;

}  // namespace tablecheck
