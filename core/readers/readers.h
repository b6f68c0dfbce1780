// Opens a table in each format. Nothing outside this folder knows Arrow.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "core/base/spool.h"
#include "core/readers/printed_sheet.h"
#include "core/readers/table_reader.h"
#include "core/wire/tables.h"

namespace tablecheck {

// `text` must outlive the source.
ByteSource BytesOf(std::string_view text);

// The text formats may be compressed. JSON's columns are kMixed. CSV's are kUntyped, with null for
// a bare empty field and empty text for "".
OpenedReader OpenCsv(ByteSource bytes, const ReadContext& context);
// CSV that we wrote, whose `options` replace the context's.
OpenedReader OpenCsv(ByteSource bytes, const TextOptions& options, const ReadContext& context);
// Text as printed_sheet.h has it, so that one set of rules finds the header and the rows of both.
// `sheet` must last as long as `bytes`.
OpenedReader OpenPrintedSheet(ByteSource bytes, const SheetFacts& sheet,
                              const ReadContext& context);
// The one table of a Markdown file, read as CSV of the text that its cells show.
OpenedReader OpenMarkdown(ByteSource bytes, const ReadContext& context);
// That if the text starts with such a table, and otherwise CSV.
OpenedReader OpenMarkdownOrCsv(ByteSource bytes, const ReadContext& context);
OpenedReader OpenJsonLines(ByteSource bytes, const ReadContext& context);
OpenedReader OpenJsonArray(ByteSource bytes, const ReadContext& context);

// The rows of one field of a request, such as "tables/0/rows", as one piece. A fault's path is that
// of its row.
OpenedReader OpenInlineRows(Tables& tables, std::string_view field, const ReadContext& context);

// One sheet of an xlsx workbook. Its columns are kMixed, with dates as ISO text. The descriptor
// must outlive the reader.
OpenedReader OpenWorkbook(int descriptor, Extent extent, const ReadContext& context);
absl::StatusOr<std::vector<std::string>> SheetNames(int descriptor, Extent extent);

enum class ColumnarFormat : uint8_t { kParquet, kArrow };

// A file that can be read at any offset. Arrow may be in either IPC format.
struct ColumnarFile {
  int descriptor = -1;  // It must outlive the reader.
  Extent extent;
  ColumnarFormat format = ColumnarFormat::kParquet;
  std::function<void(double fraction)> on_progress = [](double) {};  // One call at a time.
};

OpenedReader OpenColumnarFile(const ColumnarFile& file, const ReadContext& context);

// The same from front to back. Parquet and Arrow's file format have their index at the end, so they
// go to a nameless temporary file first, within the limit on disk.
OpenedReader OpenColumnarStream(ByteSource bytes, ColumnarFormat format,
                                const ReadContext& context);

}  // namespace tablecheck
