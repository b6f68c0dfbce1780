#include "client/cli/upload.h"

#include <cstdint>
#include <string>

#include "core/base/error.h"
#include "core/query/question.h"

namespace tablecheck::cli {
namespace {

constexpr size_t kChunkBytes = 256 << 10;

template <typename Message>
class Uploader {
 public:
  explicit Uploader(absl::FunctionRef<bool(const Message&)> send) : send_(send) {}

  absl::Status SendQuestion(const auto& question) {
    *message_.mutable_question() = question;
    return Send();
  }

  absl::Status SendFile(const LocalFile& file, Role role, Message::File start = {}) {
    start.set_format(file.format());
    start.set_name(file.name());
    start.set_claimed(role == Role::kClaimed);
    *message_.mutable_file() = std::move(start);
    TC_RETURN_IF_ERROR(Send());
    const ByteSource bytes = file.Bytes();
    std::string buffer(kChunkBytes, '\0');
    while (true) {
      // Whatever a pipe has is sent at once, since a server gives up on a silent stream.
      TC_ASSIGN_OR_RETURN(const size_t size, bytes(buffer));
      if (size == 0) return absl::OkStatus();
      message_.mutable_chunk()->assign(buffer, 0, size);
      byte_count_ += static_cast<int64_t>(size);
      TC_RETURN_IF_ERROR(Send());
    }
  }

  absl::Status SendEnd() {
    message_.mutable_end()->set_byte_count(byte_count_);
    return Send();
  }

 private:
  absl::Status Send() const {
    return send_(message_) ? absl::OkStatus() : absl::CancelledError("the call is over");
  }

  absl::FunctionRef<bool(const Message&)> send_;
  Message message_;
  int64_t byte_count_ = 0;
};

}  // namespace

absl::Status Upload(const v1::AuditQuestion& question, const audit::Files& files,
                    Client::Send send) {
  TC_ASSIGN_OR_RETURN(const audit::Question parsed, audit::Question::Parse(question));
  Uploader uploader(send);
  TC_RETURN_IF_ERROR(uploader.SendQuestion(question));
  TC_RETURN_IF_ERROR(audit::ForEachFile(parsed, files, [&](const LocalFile& file, Role role) {
    return uploader.SendFile(file, role);
  }));
  return uploader.SendEnd();
}

absl::Status Upload(const v1::QueryQuestion& question, const query::Files& files,
                    Client::SendQuery send) {
  TC_RETURN_IF_ERROR(query::Question::Parse(question).status());
  Uploader uploader(send);
  TC_RETURN_IF_ERROR(uploader.SendQuestion(question));
  TC_RETURN_IF_ERROR(query::ForEachFile(
      files, [&](const LocalFile& file, const std::string& /*path*/, const query::Use& table) {
        v1::StreamQueryRequest::File start;
        start.set_table(table.value_or(""));
        return uploader.SendFile(file, table ? Role::kTable : Role::kClaimed, start);
      }));
  return uploader.SendEnd();
}

}  // namespace tablecheck::cli
