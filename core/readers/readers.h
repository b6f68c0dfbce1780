// Opens a table in each format. Nothing outside this folder knows Arrow.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/readers/columns.h"
#include "core/readers/table_reader.h"

namespace tablecheck {

// Fills the start of the buffer and says how much; 0 only at the end, and from then on.
using ByteSource = std::function<absl::StatusOr<size_t>(std::span<char>)>;

// `text` must outlive the source.
ByteSource BytesOf(std::string_view text);

struct TextOptions {
  std::string encoding;  // Empty for UTF-8.
  std::optional<char> delimiter;
  bool numbers_have_commas = false;
  std::optional<bool> skip_total_rows;  // If unset, a last row labelled as a total is refused.
};

// What a reader needs besides its bytes. All of it must outlive the reader.
struct ReadContext {
  Columns& columns;
  Notes& notes;
  const TextOptions& text;
  const Pace& pace;
};

using OpenedReader = absl::StatusOr<std::unique_ptr<TableReader>>;

// The text formats may be gzipped.
OpenedReader OpenCsv(ByteSource bytes, const ReadContext& context);
OpenedReader OpenJsonLines(ByteSource bytes, const ReadContext& context);
OpenedReader OpenJsonArray(ByteSource bytes, const ReadContext& context);
OpenedReader OpenArrowStream(ByteSource bytes, const ReadContext& context);

// A seekable file in Parquet or in either Arrow IPC format.
struct ColumnarFile {
  int descriptor = -1;  // Borrowed.
  bool is_parquet = false;
  std::function<void(double fraction)> on_progress;
};

OpenedReader OpenColumnarFile(const ColumnarFile& file, const ReadContext& context);

// Writes the file's wanted columns as an Arrow IPC stream, in pieces of any size.
absl::Status WriteArrowStream(const ColumnarFile& file, Columns& columns,
                              absl::FunctionRef<absl::Status(std::string_view)> write);

}  // namespace tablecheck
