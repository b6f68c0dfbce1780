#include "client/cli/upload.h"

#include <cstdint>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/error.h"
#include "core/check/ask/question.h"
#include "core/tables/sequence.h"

namespace tablecheck::cli {
namespace {

constexpr size_t kChunkBytes = 256 << 10;

// The other folders give nothing, and their names need not be UTF-8.
std::string KeysAmong(std::string_view folders) {
  const auto has_key = [](std::string_view folder) { return absl::StrContains(folder, '='); };
  return absl::StrJoin(absl::StrSplit(folders, '/', has_key), "/");
}

template <typename Message>
class Uploader {
 public:
  using File = Sequence<Message>::File;

  explicit Uploader(absl::FunctionRef<bool(const Message&)> send) : send_(send) {}

  absl::Status SendQuestion(const auto& question) {
    *message_.mutable_question() = question;
    return Send();
  }

  absl::Status SendFile(const FileAccess& access, const LocalFile& file, File start = {}) {
    const absl::StatusOr<ByteSource> bytes = file.OpenBytes(access);
    TC_RETURN_IF_ERROR(InFile(file.name(), bytes.status()));
    TC_RETURN_IF_ERROR(InFile(file.name(), Partition::Parse(file.folders).status()));
    start.set_format(file.format);
    start.set_name(file.name());
    start.set_claimed(!file.table);
    start.set_sheet(Printable(file.sheet));
    start.set_partition(KeysAmong(file.folders));
    *message_.mutable_file() = std::move(start);
    TC_RETURN_IF_ERROR(Send());
    std::string buffer(kChunkBytes, '\0');
    while (true) {
      // Whatever a pipe has is sent at once, since a server gives up on a silent stream.
      const absl::StatusOr<size_t> read = (*bytes)(buffer);
      TC_RETURN_IF_ERROR(InFile(file.name(), read.status()));
      const size_t size = *read;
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

absl::Status UploadNamedTables(const auto& question, const Files& files, auto send) {
  if (files.database) return NoDatabasesOnServers();
  Uploader uploader(send);
  TC_RETURN_IF_ERROR(uploader.SendQuestion(question));
  TC_ASSIGN_OR_RETURN(const std::vector<LocalFile> found, files.Find());
  for (const LocalFile& file : found) {
    v1::StreamQueryRequest::File start;
    start.set_table(file.table.value_or(""));
    TC_RETURN_IF_ERROR(uploader.SendFile(files, file, start));
  }
  return uploader.SendEnd();
}

}  // namespace

absl::Status Upload(const v1::AuditQuestion& question, const Files& files, Client::Send send) {
  TC_ASSIGN_OR_RETURN(const audit::Question parsed, audit::Question::Parse(question));
  TC_RETURN_IF_ERROR(audit::CheckHasClaimedIfGrouped(parsed, files.claimed.has_value()));
  TC_ASSIGN_OR_RETURN(const std::vector<LocalFile> found, files.Find());
  Uploader uploader(send);
  TC_RETURN_IF_ERROR(uploader.SendQuestion(question));
  for (const LocalFile& file : found) TC_RETURN_IF_ERROR(uploader.SendFile(files, file));
  return uploader.SendEnd();
}

absl::Status Upload(const v1::QueryQuestion& question, const Files& files, Client::SendQuery send) {
  TC_RETURN_IF_ERROR(query::Question::Parse(question).status());
  return UploadNamedTables(question, files, send);
}

absl::Status Upload(const v1::ReportQuestion& question, const Files& files,
                    Client::SendReport send) {
  return UploadNamedTables(question, files, send);
}

}  // namespace tablecheck::cli
