#include "client/cli/upload.h"

#include <cstdint>
#include <string>

#include "core/audit/local_file.h"
#include "core/base/error.h"

namespace tablecheck::cli {
namespace {

constexpr size_t kChunkBytes = 256 << 10;

class Uploader {
 public:
  explicit Uploader(Client::Send send) : send_(send) {}

  absl::Status SendQuestion(const v1::AuditQuestion& question) {
    *message_.mutable_question() = question;
    return Send();
  }

  absl::Status SendFile(const audit::LocalFile& file, audit::Role role) {
    message_.mutable_file()->set_format(file.format());
    message_.mutable_file()->set_name(file.name());
    message_.mutable_file()->set_claimed(role == audit::Role::kClaimed);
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

  Client::Send send_;
  v1::StreamAuditRequest message_;
  int64_t byte_count_ = 0;
};

}  // namespace

absl::Status Upload(const v1::AuditQuestion& question, const audit::Files& files,
                    Client::Send send) {
  TC_ASSIGN_OR_RETURN(const audit::Question parsed, audit::Question::Parse(question));
  Uploader uploader(send);
  TC_RETURN_IF_ERROR(uploader.SendQuestion(question));
  TC_RETURN_IF_ERROR(
      audit::ForEachFile(parsed, files, [&](const audit::LocalFile& file, audit::Role role) {
        return uploader.SendFile(file, role);
      }));
  return uploader.SendEnd();
}

}  // namespace tablecheck::cli
