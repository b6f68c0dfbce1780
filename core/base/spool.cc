#include "core/base/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"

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

absl::StatusOr<size_t> ReadExtent(int descriptor, Extent extent, int64_t offset,
                                  std::span<char> buffer) {
  buffer = buffer.first(std::clamp<int64_t>(extent.size - offset, 0, std::ssize(buffer)));
  size_t size = 0;
  while (size < buffer.size()) {
    const ssize_t read =
        pread(descriptor, &buffer[size], buffer.size() - size, extent.start + offset);
    if (read < 0 && errno == EINTR) continue;
    if (read < 0) return Failed("read it");
    if (read == 0) break;
    size += read;
    offset += read;
  }
  return size;
}

Spool::~Spool() {
  if (descriptor_ >= 0) close(descriptor_);
  if (work_ != nullptr) work_->GiveBackDisk(size_);
}

absl::StatusOr<Extent> Spool::Append(std::string_view bytes) {
  if (descriptor_ < 0) descriptor_ = OpenNamelessFile();
  if (descriptor_ < 0) return Failed("make a temporary copy of it in TMPDIR");
  TC_RETURN_IF_ERROR(Work::Check());
  if (work_ != nullptr) TC_RETURN_IF_ERROR(work_->TakeDisk(bytes.size()));
  const Extent extent{std::exchange(size_, size_ + std::ssize(bytes)), std::ssize(bytes)};
  TC_RETURN_IF_ERROR(WriteAll(descriptor_, bytes));
  return extent;
}

absl::StatusOr<Extent> Spool::Append(
    absl::FunctionRef<absl::StatusOr<size_t>(std::span<char>)> read) {
  const int64_t start = size_;
  std::string buffer(kCopyBytes, '\0');
  while (true) {
    TC_ASSIGN_OR_RETURN(const size_t size, read(buffer));
    TC_RETURN_IF_ERROR(Append({buffer.data(), size}).status());
    if (size == 0) return Extent{start, size_ - start};
  }
}

}  // namespace tablecheck
