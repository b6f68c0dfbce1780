#include "core/readers/byte_stream.h"

namespace tablecheck {

ByteSource BytesOf(std::string_view text) {
  return [text](std::span<char> buffer) mutable -> absl::StatusOr<size_t> {
    const size_t size = text.copy(buffer.data(), buffer.size());
    text.remove_prefix(size);
    return size;
  };
}

absl::StatusOr<size_t> ReadFully(const ByteSource& bytes, std::span<char> buffer) {
  size_t size = 0;
  while (size < buffer.size()) {
    TC_ASSIGN_OR_RETURN(const size_t read, bytes(buffer.subspan(size)));
    if (read == 0) break;
    size += read;
  }
  return size;
}

size_t MoveInto(std::span<char> buffer, std::string& text) {
  const size_t size = text.copy(buffer.data(), buffer.size());
  text.erase(0, size);
  return size;
}

absl::StatusOr<ByteSource> Peeked(ByteSource bytes, std::string& start) {
  TC_ASSIGN_OR_RETURN(const size_t read, ReadFully(bytes, start));
  start.resize(read);
  return [unread = start, bytes = std::move(bytes)](std::span<char> buffer) mutable {
    return unread.empty() ? bytes(buffer) : MoveInto(buffer, unread);
  };
}

}  // namespace tablecheck
