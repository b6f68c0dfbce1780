#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include <optional>
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/readers/table_reader.h"
#include "core/wire/typed_request.h"
#include "google/protobuf/unknown_field_set.h"

namespace tablecheck {

// The messages of a stream, with one in hand.
template <typename Message>
class Sequence {
 public:
  using File = std::decay_t<decltype(Message().file())>;
  // Sets its argument to the next message, or gives false at the stream's end.
  using ReadMessage = absl::FunctionRef<absl::StatusOr<bool>(Message&)>;

  explicit Sequence(ReadMessage read) : read_(read) {}

  // Call this first.
  auto ReadQuestion() -> absl::StatusOr<std::decay_t<decltype(Message().question())>> {
    TC_RETURN_IF_ERROR(Advance());
    if (!current_.has_question()) return Broken("the first message must be the question");
    return current_.question();
  }

  // The start of the next file, once the bytes of the last have been read. None at the stream's
  // end.
  absl::StatusOr<std::optional<File>> NextFile() {
    if (std::exchange(is_at_question_, false)) TC_RETURN_IF_ERROR(Advance());
    if (!current_.has_file()) {
      TC_RETURN_IF_ERROR(Close());
      return std::nullopt;
    }
    File file = current_.file();
    TC_RETURN_IF_ERROR(CheckTypedPart(file, kRequest.Member("file")));
    TC_RETURN_IF_ERROR(Advance());
    return file;
  }
  ByteSource bytes() { return std::bind_front(&Sequence::ReadChunks, this); }

 private:
  absl::StatusOr<bool> Await() {
    const Work::Wait wait;
    return read_(current_);
  }

  absl::Status Advance() {
    TC_ASSIGN_OR_RETURN(const bool has_more, Await());
    if (!has_more) return Broken("the stream stopped before its end message");
    if (current_.part_case() == Message::PART_NOT_SET || !current_.unknown_fields().empty()) {
      return Broken("a message is empty, or has a field that this server does not know");
    }
    unread_ = current_.chunk();
    byte_count_ += std::ssize(unread_);
    if (unread_.size() > kMaxChunkBytes) {
      return Refusal(kLimitExceeded, "",
                     absl::StrCat("a chunk may have at most ", kMaxChunkBytes, " bytes"));
    }
    // Checked at once, so that lost bytes are not blamed on the row that they cut.
    if (current_.has_end() && current_.end().byte_count() != byte_count_) {
      return Broken(absl::StrCat("the end message counts ", current_.end().byte_count(),
                                 " bytes, but ", byte_count_, " arrived"));
    }
    return absl::OkStatus();
  }

  // A ByteSource for the chunks from here to the next other message.
  absl::StatusOr<size_t> ReadChunks(std::span<char> buffer) {
    while (current_.has_chunk() && unread_.empty()) TC_RETURN_IF_ERROR(Advance());
    const size_t size = unread_.copy(buffer.data(), buffer.size());
    unread_.remove_prefix(size);
    return size;
  }

  absl::Status Close() {
    if (!current_.has_end()) return Broken("expected a file or the end message");
    TC_ASSIGN_OR_RETURN(const bool has_more, Await());
    return has_more ? Broken("there is a message after the end message") : absl::OkStatus();
  }

  static constexpr size_t kMaxChunkBytes = 4 << 20;

  static absl::Status Broken(std::string_view detail) { return Refusal(kBrokenStream, "", detail); }

  ReadMessage read_;
  Message current_;
  std::string_view unread_;
  int64_t byte_count_ = 0;
  bool is_at_question_ = true;
};

}  // namespace tablecheck
