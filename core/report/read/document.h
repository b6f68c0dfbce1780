// A report as its reader sees it: cells on sheets, and paragraphs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/readers/markdown/markdown.h"
#include "core/readers/xlsx/shown_sheets.h"
#include "core/report/read/mentions.h"
#include "core/tables/inputs.h"

namespace tablecheck::report {

inline constexpr size_t kMaxTextBytes = kMaxMarkdownBytes;
inline constexpr size_t kMaxPassages = 100'000;
inline constexpr size_t kMaxWorkbookBytes = 256 << 20;

// A cell, or a paragraph of text.
struct Passage : ShownCell {
  using Kind = MarkdownPart::Kind;

  Kind kind = Kind::kCell;
  size_t sheet = 0;               // Of a cell.
  std::optional<Mention> number;  // If that is all that a cell has.
  std::vector<uint32_t> offsets;  // In the source, if that is text.
  bool is_program = false;        // Code in a named language, whose numbers claim nothing.
};

// Each table of a text is one, whose rows have the numbers of their lines.
struct Sheet {
  std::string name;
  std::vector<size_t> cells;  // Passages, row by row.
  std::vector<CellRange> merged;
};

struct Document {
  // A workbook's sheets that are among `tables` are no part of it.
  static absl::StatusOr<Document> Read(const TableFile& file, const InputFiles& tables,
                                       Notes& notes);

  bool is_text() const { return format == v1::TABLE_FORMAT_MARKDOWN; }
  // Of a byte of the source, from 1.
  std::pair<int, int> LineAndCharacterAt(size_t offset) const;

  std::string name;
  v1::TableFormat format = v1::TABLE_FORMAT_MARKDOWN;
  bool decimal_comma = false;
  std::string source;  // Of text.
  std::vector<size_t> line_starts;
  std::vector<uint32_t> characters_before;  // For each byte of the source.
  std::vector<Passage> passages;            // In the order of reading.
  std::vector<Sheet> sheets;
};

}  // namespace tablecheck::report
