#include "absl/strings/str_cat.h"
#include "core/audit/audit.h"
#include "core/audit/auditor.h"
#include "core/base/error.h"
#include "core/wire/typed_request.h"
#include "google/protobuf/unknown_field_set.h"

namespace tablecheck::audit {
namespace {

using Message = v1::StreamAuditRequest;

constexpr size_t kMaxChunkBytes = 4 << 20;

absl::Status Broken(std::string_view detail) { return Refusal(kBrokenStream, "", detail); }

// The messages of a stream, with one in hand.
class Sequence {
 public:
  explicit Sequence(ReadMessage read) : read_(read) {}

  const Message& current() const { return current_; }

  absl::Status Advance() {
    TC_ASSIGN_OR_RETURN(const bool has_more, read_(current_));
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
    TC_ASSIGN_OR_RETURN(const bool has_more, read_(current_));
    return has_more ? Broken("there is a message after the end message") : absl::OkStatus();
  }

 private:
  ReadMessage read_;
  Message current_;
  std::string_view unread_;
  int64_t byte_count_ = 0;
};

absl::Status ReadFiles(Sequence& sequence, const Resources& resources, Auditor& auditor) {
  TC_RETURN_IF_ERROR(sequence.Advance());
  while (sequence.current().has_file()) {
    const Message::File file = sequence.current().file();
    TC_RETURN_IF_ERROR(CheckTypedPart(file, kRequest.Member("file")));
    TC_RETURN_IF_ERROR(sequence.Advance());
    const auto open = [&](const ReadContext& context) {
      return OpenStream(
          file.format(), [&](std::span<char> buffer) { return sequence.ReadChunks(buffer); },
          resources, context);
    };
    const Role role = file.claimed() ? Role::kClaimed : Role::kTable;
    TC_RETURN_IF_ERROR(InFile(file.name(), auditor.Read(role, open)));
  }
  return sequence.Close();
}

}  // namespace

absl::StatusOr<v1::AuditTableResponse> AuditStream(ReadMessage read, const Resources& resources) {
  Sequence sequence(read);
  TC_RETURN_IF_ERROR(sequence.Advance());
  if (!sequence.current().has_question()) return Broken("the first message must be the question");
  TC_ASSIGN_OR_RETURN(const Question question, Question::Parse(sequence.current().question()));
  return Audit(question, resources, Passes::kOne,
               [&](Auditor& auditor) { return ReadFiles(sequence, resources, auditor); });
}

}  // namespace tablecheck::audit
