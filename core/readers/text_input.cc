#include "core/readers/text_input.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/readers/byte_stream.h"
#include "core/readers/decoding.h"
#include "simdjson.h"

namespace tablecheck {
namespace {

static_assert(TextInput::kPaddingBytes >= simdjson::SIMDJSON_PADDING);

// No text has a NUL, and UTF-16 is full of them.
bool IsText(std::string_view text) {
  return text.find('\0') == std::string_view::npos && simdjson::validate_utf8(text);
}

ByteSource WithFinalLineFeed(ByteSource bytes) {
  return [bytes = std::move(bytes),
          last = '\n'](std::span<char> buffer) mutable -> absl::StatusOr<size_t> {
    TC_ASSIGN_OR_RETURN(size_t size, bytes(buffer));
    if (size == 0 && last != '\n') buffer[size++] = '\n';
    if (size > 0) last = buffer[size - 1];
    return size;
  };
}

}  // namespace

size_t WholeLinesSize(std::string_view text) {
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text.find_last_of("\r\n") + 1;
}

std::string TextPiece::Place(size_t offset) const {
  return absl::StrCat("line ", first_line + CountLineEnds(text.substr(0, offset)));
}

size_t TextPiece::FindBadLine() const {
  if (IsText(text)) return std::string_view::npos;
  for (size_t start = 0;;) {
    const size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    if (!IsText(text.substr(start, end - start))) return start;
    start = end + 1;
  }
}

absl::Status TextPiece::NotText(size_t offset) const {
  return Within(
      Place(offset),
      Refusal(kMalformedTable, "",
              "this is not UTF-8 text, or has a NUL byte; name the file's encoding, as in",
              {{"encoding", "windows-1252"}, {"encoding", "utf-16"}}));
}

absl::StatusOr<TextInput> TextInput::Open(ByteSource bytes, const ReadContext& context,
                                          absl::FunctionRef<ByteSource(ByteSource)> filter) {
  TC_ASSIGN_OR_RETURN(bytes, Decompressed(std::move(bytes)));
  if (!context.text.encoding.empty()) {
    TC_ASSIGN_OR_RETURN(bytes, AsUtf8(std::move(bytes), context.text.encoding));
  }
  TextInput input(WithFinalLineFeed(filter(std::move(bytes))),
                  std::clamp<size_t>(context.resources.piece_bytes, 1, kMaxRowBytes));
  TC_ASSIGN_OR_RETURN(const std::string_view start, input.Peek(3));
  if (start == "\xEF\xBB\xBF") input.Skip(3);
  input.offset_ = 0;
  return input;
}

absl::StatusOr<std::string_view> TextInput::Peek(size_t size) {
  // In steps, so that a small file does not pay for clearing a large buffer.
  constexpr size_t kStepBytes = 64 << 10;
  while (ahead_.size() < next_ + size) {
    const size_t known = ahead_.size();
    ahead_.resize(std::min(known + kStepBytes, next_ + size));
    TC_ASSIGN_OR_RETURN(const size_t read, ReadFully(bytes_, std::span(ahead_).subspan(known)));
    ahead_.resize(known + read);
    if (read == 0) break;
  }
  return std::string_view(ahead_).substr(next_, size);
}

void TextInput::Skip(size_t size) {
  line_ += CountLineEnds(std::string_view(ahead_).substr(next_, size));
  next_ += size;
  offset_ += static_cast<int64_t>(size);
}

absl::StatusOr<size_t> TextInput::Read(std::span<char> buffer) {
  const size_t known = ahead_.copy(buffer.data(), buffer.size(), next_);
  next_ += known;
  TC_ASSIGN_OR_RETURN(const size_t read, ReadFully(bytes_, buffer.subspan(known)));
  return known + read;
}

void TextInput::PutBack(std::string_view text) {
  const size_t room = std::min(next_, text.size());
  next_ -= room;
  ahead_.replace(next_, room, text);
}

absl::StatusOr<TextPiece> TextInput::TakeRows(
    absl::FunctionRef<size_t(std::string_view, bool is_end)> whole_size, std::string& buffer) {
  size_t size = 0;
  for (size_t goal = piece_bytes_;; goal = std::min(goal * 2, kMaxRowBytes)) {
    buffer.resize(std::max(buffer.size(), goal + kPaddingBytes));
    TC_ASSIGN_OR_RETURN(const size_t read, Read(std::span(buffer).subspan(size, goal - size)));
    size += read;
    const std::string_view text(buffer.data(), size);
    if (const size_t whole = whole_size(text, size < goal); whole > 0 || size < goal) {
      const TextPiece piece{whole > 0 ? text.substr(0, whole) : text, line_, whole == 0, offset_};
      offset_ += std::ssize(piece.text);
      PutBack(text.substr(piece.text.size()));
      line_ += CountLineEnds(piece.text);
      return piece;
    }
    if (goal == kMaxRowBytes) {
      return Within(TextPiece{text, line_}.Place(0),
                    Refusal(kLimitExceeded, "",
                            absl::StrCat("a row may take at most ", kMaxRowBytes >> 20,
                                         " MiB; is a quote left open?")));
    }
  }
}

}  // namespace tablecheck
