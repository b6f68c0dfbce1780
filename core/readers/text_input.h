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
inline bool IsLineEnd(char byte) { return byte == '\n' || byte == '\r'; }
int64_t CountLineEnds(std::string_view text);

// The size of the whole lines that `text` starts with. A final CR may be half of a CRLF.
size_t WholeLinesSize(std::string_view text);

struct TextPiece {
  // "line N" for the line that holds text[offset].
  std::string Place(size_t offset) const;
  // Where the first line that is not UTF-8 text starts, or npos.
  size_t FindBadLine() const;
  absl::Status NotText(size_t offset) const;

  std::string_view text;
  int64_t first_line = 1;
  bool is_last = false;
  int64_t first_byte = 0;
};

// Use from one thread at a time.
class TextInput {
 public:
  // How many bytes may be read past the end of a piece from TakeRows. They hold anything.
  static constexpr size_t kPaddingBytes = 64;

  // Undoes compression and the encoding, drops a byte order mark, and ends the last line. `filter`
  // is put on the decoded bytes.
  static absl::StatusOr<TextInput> Open(
      ByteSource bytes, const ReadContext& context,
      absl::FunctionRef<ByteSource(ByteSource)> filter = std::identity());

  // The next `size` bytes, or all that is left. They last until the next Peek or TakeRows.
  absl::StatusOr<std::string_view> Peek(size_t size);
  // Passes over bytes that have been peeked at.
  void Skip(size_t size);
  int64_t line() const { return line_; }  // The next one.

  // Reads a piece of whole rows into `buffer`; an empty one at the end. `whole_size` says how much
  // of some text that starts with a row is whole rows, and is told if that is all there is. The
  // last piece holds whatever is left.
  absl::StatusOr<TextPiece> TakeRows(
      absl::FunctionRef<size_t(std::string_view, bool is_end)> whole_size, std::string& buffer);

 private:
  TextInput(ByteSource bytes, size_t piece_bytes)
      : bytes_(std::move(bytes)), piece_bytes_(piece_bytes) {}

  absl::StatusOr<size_t> Read(std::span<char> buffer);
  void PutBack(std::string_view text);

  ByteSource bytes_;
  size_t piece_bytes_;
  std::string ahead_;  // From `next_` on, it comes before what is left in `bytes_`.
  size_t next_ = 0;
  int64_t line_ = 1;
  int64_t offset_ = 0;
};

}  // namespace tablecheck
