// What a reader of Markdown sees, and where in the source it stands.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/readers/table_reader.h"

namespace tablecheck {

inline constexpr size_t kMaxMarkdownBytes = 1 << 20;

struct MarkdownPart {
  enum class Kind : uint8_t { kParagraph, kHeading, kItem, kCode, kCell };

  Kind kind = Kind::kParagraph;
  std::string text;               // Without its markup.
  std::vector<uint32_t> offsets;  // In the source, of each of its bytes.
  std::string language;           // Of code.
  // These are of a cell, and count from 0. Row 0 has the headings.
  int table = 0;
  int row = 0;
  int column = 0;
};

// In the order of reading. `source` is UTF-8.
absl::StatusOr<std::vector<MarkdownPart>> ReadMarkdown(std::string_view source);

// A whole text file as UTF-8. `what` is what the refusal calls one of over `max_bytes`.
absl::StatusOr<std::string> ReadWholeText(ByteSource bytes, const ReadContext& context,
                                          size_t max_bytes, std::string_view what);

}  // namespace tablecheck
