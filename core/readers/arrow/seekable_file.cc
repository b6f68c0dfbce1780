#include "core/readers/arrow/seekable_file.h"

#include <arrow/buffer.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "core/readers/byte_stream.h"

namespace tablecheck {
namespace {

constexpr size_t kCopyBytes = 256 << 10;

absl::Status Failed(std::string_view action) {
  return Refusal(kUnreadableFile, "",
                 absl::StrCat("cannot ", action, ": ", std::generic_category().message(errno)));
}

int OpenNamelessFile() {
  const char* const chosen = std::getenv("TMPDIR");
  const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  int descriptor = open(folder.c_str(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor >= 0) return descriptor;
  // Not every file system has O_TMPFILE.
  std::string path = folder + "/tablecheck-XXXXXX";
  descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor >= 0) unlink(path.c_str());
  return descriptor;
}

absl::Status WriteAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return Failed("write its temporary copy");
    bytes.remove_prefix(written);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<SeekableFile>> SeekableFile::Of(const ColumnarFile& file) {
  const int descriptor = fcntl(file.descriptor, F_DUPFD_CLOEXEC, 0);
  if (descriptor < 0) return Failed("read it");
  std::unique_ptr<SeekableFile> opened(new SeekableFile(descriptor));
  opened->size_ = lseek(descriptor, 0, SEEK_END);
  if (opened->size_ < 0) return Failed("read it");
  opened->on_progress_ = file.on_progress;
  return opened;
}

absl::StatusOr<std::unique_ptr<SeekableFile>> SeekableFile::CopyOf(const ByteSource& bytes,
                                                                   size_t max_disk_bytes) {
  const int descriptor = OpenNamelessFile();
  if (descriptor < 0) return Failed("make a temporary copy of it in TMPDIR");
  std::unique_ptr<SeekableFile> copy(new SeekableFile(descriptor));
  std::string buffer(kCopyBytes, '\0');
  while (true) {
    TC_ASSIGN_OR_RETURN(const size_t size, bytes(buffer));
    if (size == 0) return copy;
    if (size > max_disk_bytes - copy->size_) {
      return Refusal(
          kLimitExceeded, "",
          absl::StrCat("this format is read from a temporary copy, which may take at "
                       "most ",
                       max_disk_bytes, " bytes; send Arrow's streaming format, or raise"),
          {Option{"max_disk"}});
    }
    TC_RETURN_IF_ERROR(WriteAll(descriptor, {buffer.data(), size}));
    copy->size_ += static_cast<int64_t>(size);
  }
}

SeekableFile::~SeekableFile() { close(descriptor_); }

absl::StatusOr<size_t> SeekableFile::ReadAt(int64_t offset, std::span<char> buffer) const {
  size_t size = 0;
  while (size < buffer.size()) {
    const ssize_t read = pread(descriptor_, &buffer[size], buffer.size() - size, offset);
    if (read < 0 && errno == EINTR) continue;
    if (read < 0) return Failed("read it");
    if (read == 0) break;
    size += read;
    offset += read;
  }
  return size;
}

void SeekableFile::Advance(int64_t part, int64_t whole) {
  const std::scoped_lock lock(progress_mutex_);
  progress_ += part;
  if (whole > 0) on_progress_(static_cast<double>(progress_) / static_cast<double>(whole));
}

arrow::Result<int64_t> ArrowFile::Available(int64_t offset, int64_t size, bool may_be_short) const {
  if (offset < 0 || size < 0 || offset > file_.size() ||
      (!may_be_short && size > file_.size() - offset)) {
    return arrow::Status::Invalid("it points outside itself");
  }
  return std::min(size, file_.size() - offset);
}

arrow::Status ArrowFile::Fill(int64_t offset, int64_t size, void* out) const {
  const absl::StatusOr<size_t> read =
      file_.ReadAt(offset, std::span(static_cast<char*>(out), size));
  if (!read.ok()) return ToArrow(read.status());
  if (std::cmp_less(*read, size)) return arrow::Status::Invalid("it shrank while being read");
  return arrow::Status::OK();
}

arrow::Result<int64_t> ArrowFile::ReadAt(int64_t offset, int64_t size, bool may_be_short,
                                         void* out) {
  ARROW_ASSIGN_OR_RAISE(size, Available(offset, size, may_be_short));
  if (size > unpooled_bytes_left_) return arrow::Status::OutOfMemory(kPastArrowLimit);
  unpooled_bytes_left_ -= size;
  ARROW_RETURN_NOT_OK(Fill(offset, size, out));
  return size;
}

arrow::Result<ArrowFile::Bytes> ArrowFile::ReadAt(int64_t offset, int64_t size, bool may_be_short) {
  ARROW_ASSIGN_OR_RAISE(size, Available(offset, size, may_be_short));
  ARROW_ASSIGN_OR_RAISE(Bytes bytes, arrow::AllocateBuffer(size, &pool_));
  ARROW_RETURN_NOT_OK(Fill(offset, size, bytes->mutable_data()));
  return bytes;
}

arrow::Future<ArrowFile::Bytes> ArrowFile::ReadAsync(const arrow::io::IOContext& /*context*/,
                                                     int64_t offset, int64_t size,
                                                     bool may_be_short) {
  return arrow::Future<Bytes>::MakeFinished(ReadAt(offset, size, may_be_short));
}

}  // namespace tablecheck
