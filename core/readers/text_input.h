// A text file as UTF-8, cut into pieces that know their line numbers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/readers/readers.h"

namespace tablecheck {

inline constexpr size_t kMaxRowBytes = 4 << 20;

// LF, CRLF and a lone CR each end a line.
int64_t CountLineEnds(std::string_view text);

// The size of the whole lines that `text` starts with. A final CR may be half of a CRLF.
size_t WholeLinesSize(std::string_view text);

struct TextPiece {
  // "line N" for the line that holds text[offset].
  std::string Place(size_t offset) const;
  // Where the first line that is not UTF-8 text starts, or npos.
  size_t FindBadLine() const;
  absl::Status NotText(size_t offset) const;

  std::string text;  // It has simdjson's padding as spare capacity.
  int64_t first_line = 1;
};

class TextInput {
 public:
  // Undoes gzip and the encoding, and drops a byte order mark.
  static absl::StatusOr<TextInput> Open(ByteSource bytes, const ReadContext& context);

  // The next `size` bytes, or all that is left, which then ends with a line end.
  absl::StatusOr<std::string_view> Peek(size_t size);
  // Removes bytes that have been peeked at.
  TextPiece Take(size_t size);

  // About a block of whole rows; empty at the end. `whole_size` says how much of some text that
  // starts with a row is whole rows. The last piece holds whatever is left.
  absl::StatusOr<TextPiece> TakeRows(absl::FunctionRef<size_t(std::string_view)> whole_size);

 private:
  TextInput(ByteSource bytes, size_t block_bytes)
      : bytes_(std::move(bytes)), block_bytes_(block_bytes) {}

  ByteSource bytes_;
  size_t block_bytes_;
  TextPiece ahead_;
  bool at_end_ = false;
};

}  // namespace tablecheck
