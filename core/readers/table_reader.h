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
#include "core/base/notes.h"
#include "core/engine/scanner.h"
#include "core/readers/columns.h"

namespace tablecheck {

// Fills the start of the buffer and says how much; 0 only at the end, and from then on.
using ByteSource = std::function<absl::StatusOr<size_t>(std::span<char>)>;

struct TextOptions {
  std::string encoding;  // Empty for UTF-8.
  std::optional<char> delimiter;
  bool numbers_have_commas = false;
  std::optional<bool> skip_total_rows;  // If unset, a last row labelled as a total is refused.
  bool keeps_empty_rows = false;
};

// What a reader needs besides its bytes. All of it must outlive the reader.
struct ReadContext {
  Columns& columns;
  Notes& notes;
  const TextOptions& text;
  size_t piece_bytes;  // How much text makes a piece. It never changes a reply.
  int threads;         // The most scanners that there will be.
};

class TableReader {
 public:
  virtual ~TableReader() = default;

  // The type of each wanted column, which it has in every batch.
  virtual std::vector<Type> types() const = 0;
  // The decimal places that a wanted column of numbers is declared with.
  virtual std::optional<int> places(size_t /*column*/) const { return std::nullopt; }
  // If the file says so before it is read.
  virtual std::optional<int64_t> row_count() const { return std::nullopt; }
  // Each is used by one thread, and must not outlive the reader.
  virtual std::unique_ptr<Scanner> NewScanner() = 0;
  // Called once every piece has been scanned without a fault, and the scanners are gone.
  virtual absl::Status Finish() { return absl::OkStatus(); }
  // After that: whether a row was left out for being empty, which is also how nulls are written.
  virtual bool SkippedRowOfNulls() const { return false; }
};

using OpenedReader = absl::StatusOr<std::unique_ptr<TableReader>>;

}  // namespace tablecheck
