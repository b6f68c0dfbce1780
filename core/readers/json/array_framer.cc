#include "core/readers/json/array_framer.h"

#include <algorithm>

#include "core/base/error.h"

namespace tablecheck {
namespace {

// The size of the object that `text` starts with, or 0 if it does not end there.
size_t ObjectSize(std::string_view text) {
  size_t depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') {
      in_string = !in_string;
    } else if (in_string) {
      i += text[i] == '\\' ? 1 : 0;
    } else if (text[i] == '{') {
      ++depth;
    } else if (text[i] == '}' && --depth == 0) {
      return i + 1;
    }
  }
  return 0;
}

}  // namespace

size_t ArrayFramer::Frame(std::string_view text, std::vector<std::string_view>& rows) {
  using enum Expecting;
  for (size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t') {
      if (byte == '\r' && at + 1 == text.size()) return at;  // Keeps a CRLF in one piece.
    } else if (byte == '[' && expecting_ == kArray) {
      expecting_ = kRowOrEnd;
    } else if (byte == ',' && expecting_ == kCommaOrEnd) {
      expecting_ = kRow;
    } else if (byte == ']' && (expecting_ == kRowOrEnd || expecting_ == kCommaOrEnd)) {
      expecting_ = kNothing;
    } else if (byte == '{' && (expecting_ == kRowOrEnd || expecting_ == kRow)) {
      const size_t size = ObjectSize(text.substr(at));
      if (size == 0) return at;
      rows.push_back(text.substr(at, size));
      at += size - 1;
      expecting_ = kCommaOrEnd;
    } else {
      is_stuck_ = at == 0;  // The rows before a fault go first.
      return std::max<size_t>(at, 1);
    }
  }
  return text.size();
}

absl::Status ArrayFramer::CheckIsNotStuck() const {
  if (!is_stuck_) return absl::OkStatus();
  switch (expecting_) {
    case Expecting::kArray:
      return Refusal(kMalformedJson, "",
                     "expected an array of objects; for one object on each line, use",
                     {{"format", "jsonl"}});
    case Expecting::kNothing:
      return Refusal(kMalformedJson, "", "there is more text after the array");
    case Expecting::kCommaOrEnd:
      return Refusal(kMalformedJson, "", "expected a comma or the array's end");
    default:
      return Refusal(kMalformedJson, "", "expected a row, as a JSON object");
  }
}

absl::Status ArrayFramer::CheckIsComplete() const {
  if (expecting_ == Expecting::kNothing) return absl::OkStatus();
  return Refusal(kMalformedJson, "",
                 expecting_ == Expecting::kArray ? "the file is empty" : "the array is cut short");
}

}  // namespace tablecheck
