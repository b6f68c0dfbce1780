#include "core/readers/text_input.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/readers/byte_stream.h"
#include "core/readers/decoding.h"
#include "simdjson.h"

namespace tablecheck {
namespace {

// No text has a NUL, and UTF-16 is full of them.
bool IsText(std::string_view text) {
  return text.find('\0') == std::string_view::npos && simdjson::validate_utf8(text);
}

uint8_t EndsLine(char byte, char next) {
  return static_cast<uint8_t>(byte == '\n') |
         (static_cast<uint8_t>(byte == '\r') & static_cast<uint8_t>(next != '\n'));
}

}  // namespace

int64_t CountLineEnds(std::string_view text) {
  // A fixed stride and a narrow counter let the compiler vectorize this.
  constexpr size_t kStride = 128;
  int64_t count = 0;
  for (; text.size() > kStride; text.remove_prefix(kStride)) {
    uint8_t in_stride = 0;
    for (size_t i = 0; i < kStride; ++i) in_stride += EndsLine(text[i], text[i + 1]);
    count += in_stride;
  }
  for (size_t i = 0; i < text.size(); ++i) {
    count += EndsLine(text[i], i + 1 < text.size() ? text[i + 1] : '\0');
  }
  return count;
}

size_t WholeLinesSize(std::string_view text) {
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text.find_last_of("\r\n") + 1;
}

std::string TextPiece::Place(size_t offset) const {
  return absl::StrCat("line ",
                      first_line + CountLineEnds(std::string_view(text).substr(0, offset)));
}

size_t TextPiece::FindBadLine() const {
  if (IsText(text)) return std::string::npos;
  for (size_t start = 0;;) {
    const size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    if (!IsText(std::string_view(text).substr(start, end - start))) return start;
    start = end + 1;
  }
}

absl::Status TextPiece::NotText(size_t offset) const {
  return Within(Place(offset),
                Refusal(kMalformedTable, "",
                        "this is not UTF-8 text, or has a NUL byte; name the file's encoding, as "
                        "in --encoding windows-1252 or --encoding utf-16"));
}

absl::StatusOr<TextInput> TextInput::Open(ByteSource bytes, const ReadContext& context) {
  TC_ASSIGN_OR_RETURN(bytes, Gunzipped(std::move(bytes)));
  if (!context.text.encoding.empty()) {
    TC_ASSIGN_OR_RETURN(bytes, AsUtf8(std::move(bytes), context.text.encoding));
  }
  TextInput input(std::move(bytes), std::min(context.pace.block_bytes, kMaxRowBytes));
  TC_ASSIGN_OR_RETURN(const std::string_view start, input.Peek(3));
  if (start == "\xEF\xBB\xBF") input.Take(3);
  return input;
}

absl::StatusOr<std::string_view> TextInput::Peek(size_t size) {
  std::string& text = ahead_.text;
  if (const size_t known = text.size(); !at_end_ && known < size) {
    text.reserve(size + simdjson::SIMDJSON_PADDING);
    text.resize(size);
    TC_ASSIGN_OR_RETURN(const size_t read, ReadFully(bytes_, std::span(text).subspan(known)));
    text.resize(known + read);
    at_end_ = text.size() < size;
    if (at_end_ && !text.empty() && !text.ends_with('\n')) text += '\n';
  }
  return std::string_view(text).substr(0, size);
}

TextPiece TextInput::Take(size_t size) {
  TextPiece piece = std::move(ahead_);
  ahead_.text = piece.text.substr(size);
  piece.text.resize(size);
  piece.text.reserve(size + simdjson::SIMDJSON_PADDING);
  ahead_.first_line = piece.first_line + CountLineEnds(piece.text);
  return piece;
}

absl::StatusOr<TextPiece> TextInput::TakeRows(
    absl::FunctionRef<size_t(std::string_view)> whole_size) {
  for (size_t size = block_bytes_;; size = std::min(size * 2, kMaxRowBytes)) {
    TC_ASSIGN_OR_RETURN(const std::string_view text, Peek(size));
    if (const size_t whole = whole_size(text); whole > 0) return Take(whole);
    if (text.size() < size) return Take(text.size());
    if (size == kMaxRowBytes) {
      return Within(ahead_.Place(0),
                    Refusal(kLimitExceeded, "",
                            absl::StrCat("a row may take at most ", kMaxRowBytes >> 20,
                                         " MiB; is a quote left open?")));
    }
  }
}

}  // namespace tablecheck
