#include "core/audit/files.h"

#include <algorithm>
#include <thread>

#include "core/audit/auditor.h"
#include "core/audit/local_file.h"
#include "core/base/error.h"

namespace tablecheck::audit {
namespace {

using Message = v1::StreamAuditRequest;
using Visit = absl::FunctionRef<absl::Status(LocalFile&, const std::string& name, Role,
                                             const LocalFile::Progress&)>;

absl::Status ForEachFile(const Question& question, const Files& files, Visit visit) {
  std::vector<std::string> paths = files.tables;
  if (files.claimed) paths.push_back(*files.claimed);
  // What can be refused before a long read is.
  if (question.is_grouped() != (files.claimed || files.claimed_rows != nullptr)) {
    return Refusal(kInvalidValue, "", "a claimed table and columns to group by go together");
  }
  if (std::ranges::count(paths, "-") > 1) {
    return Refusal(kInvalidValue, "", "standard input can be read only once");
  }
  std::unique_ptr<LocalFile> claimed;
  if (files.claimed) {
    TC_ASSIGN_OR_RETURN(claimed, LocalFile::Open(files, *files.claimed, /*is_claimed=*/true));
  }
  for (size_t i = 0; i < paths.size(); ++i) {
    const Role role = i < files.tables.size() ? Role::kTable : Role::kClaimed;
    TC_ASSIGN_OR_RETURN(const auto file,
                        role == Role::kTable
                            ? LocalFile::Open(files, paths[i], /*is_claimed=*/false)
                            : std::exchange(claimed, nullptr));
    const LocalFile::Progress on_progress = [&](std::optional<double> fraction) {
      if (fraction) {
        fraction = std::min(
            1.0, (static_cast<double>(i) + *fraction) / static_cast<double>(files.tables.size()));
      }
      files.on_progress(fraction);
    };
    const std::string name = paths[i] == "-" ? "standard input" : Printable(paths[i]);
    TC_RETURN_IF_ERROR(InFile(name, visit(*file, name, role, on_progress)));
  }
  return absl::OkStatus();
}

// Gathers bytes into chunks of one size.
class ChunkSender {
 public:
  explicit ChunkSender(absl::FunctionRef<bool(const Message&)> send) : send_(send) {}

  absl::Status Write(std::string_view bytes) {
    while (!bytes.empty()) {
      const std::string_view part = bytes.substr(0, kChunkBytes - chunk_.chunk().size());
      chunk_.mutable_chunk()->append(part);
      bytes.remove_prefix(part.size());
      byte_count_ += std::ssize(part);
      if (chunk_.chunk().size() == kChunkBytes) TC_RETURN_IF_ERROR(Flush());
    }
    return absl::OkStatus();
  }

  absl::Status WriteAll(const ByteSource& bytes) {
    std::string buffer(kChunkBytes, '\0');
    for (size_t size = 1; size > 0;) {
      TC_ASSIGN_OR_RETURN(size, bytes(buffer));
      TC_RETURN_IF_ERROR(Write({buffer.data(), size}));
    }
    return absl::OkStatus();
  }

  absl::Status Send(const Message& message) {
    TC_RETURN_IF_ERROR(Flush());
    return SendNow(message);
  }

  int64_t byte_count() const { return byte_count_; }

 private:
  static constexpr size_t kChunkBytes = 256 << 10;

  absl::Status SendNow(const Message& message) const {
    return send_(message) ? absl::OkStatus() : absl::CancelledError("the call is over");
  }

  absl::Status Flush() {
    if (chunk_.chunk().empty()) return absl::OkStatus();
    const absl::Status status = SendNow(chunk_);
    chunk_.mutable_chunk()->clear();
    return status;
  }

  absl::FunctionRef<bool(const Message&)> send_;
  Message chunk_;
  int64_t byte_count_ = 0;
};

}  // namespace

int UsualThreads() {
  return std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, 4);
}

absl::StatusOr<v1::AuditTableResponse> AuditFiles(const v1::AuditQuestion& question,
                                                  const Files& files, const Resources& resources) {
  TC_ASSIGN_OR_RETURN(const Question parsed, Question::Parse(question));
  Auditor auditor(parsed, resources);
  TC_RETURN_IF_ERROR(ForEachFile(
      parsed, files,
      [&](LocalFile& file, const std::string& /*name*/, Role role, const auto& on_progress) {
        const auto open = [&](const ReadContext& context) -> OpenedReader {
          if (!file.is_columnar()) {
            return OpenStream(file.stream_format(), file.Bytes(on_progress), context);
          }
          TC_ASSIGN_OR_RETURN(const ColumnarFile columnar, file.Columnar(on_progress));
          return OpenColumnarFile(columnar, context);
        };
        return auditor.ReadFile(role, file.stream_format() == v1::TABLE_FORMAT_CSV, open);
      }));
  if (files.claimed_rows != nullptr) {
    TC_RETURN_IF_ERROR(auditor.ReadInlineRows(Role::kClaimed, *files.claimed_rows, "claimed_rows"));
  }
  return auditor.Finish();
}

absl::Status StreamFiles(const v1::AuditQuestion& question, const Files& files,
                         absl::FunctionRef<bool(const Message&)> send) {
  TC_ASSIGN_OR_RETURN(const Question parsed, Question::Parse(question));
  ChunkSender sender(send);
  Message message;
  *message.mutable_question() = question;
  TC_RETURN_IF_ERROR(sender.Send(message));
  TC_RETURN_IF_ERROR(ForEachFile(
      parsed, files,
      [&](LocalFile& file, const std::string& name, Role role, const auto& on_progress) {
        message.mutable_file()->set_format(file.stream_format());
        message.mutable_file()->set_name(name);
        message.mutable_file()->set_claimed(role == Role::kClaimed);
        TC_RETURN_IF_ERROR(sender.Send(message));
        if (!file.is_columnar()) return sender.WriteAll(file.Bytes(on_progress));
        TC_ASSIGN_OR_RETURN(const ColumnarFile columnar, file.Columnar(on_progress));
        Columns columns(role == Role::kTable ? parsed.plan.columns : parsed.claimed_columns);
        return WriteArrowStream(columnar, columns,
                                [&](std::string_view bytes) { return sender.Write(bytes); });
      }));
  message.mutable_end()->set_byte_count(sender.byte_count());
  return sender.Send(message);
}

}  // namespace tablecheck::audit
