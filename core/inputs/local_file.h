// A file on this machine, while it is open.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/job.h"
#include "core/readers/readers.h"
#include "tablecheck/v1/audit.pb.h"

namespace tablecheck {

enum class Role : uint8_t { kTable, kClaimed };

// "-" is standard input. The caller owns the descriptor.
absl::StatusOr<int> OpenPath(const std::string& path);

// Told how much of the work is done, from 0 to 1, if that is known. One call at a time.
using Progress = std::function<void(std::optional<double> fraction)>;

std::vector<std::string> FormatNames();

// For a check that has this process to itself: half of the memory that is available now, and a
// thread for each core that it may use, up to 16.
Resources UsualResources();

// How paths become files.
struct FileAccess {
  // One of FormatNames(). It overrides the tables' extensions, and stands in for the claimed
  // table's if that has none.
  std::string format;
  std::function<absl::StatusOr<int>(const std::string& path)> open = OpenPath;
  Progress on_progress = [](std::optional<double>) {};
};

class LocalFile {
 public:
  // It differs once the file has been written to or replaced.
  struct Version {
    bool operator==(const Version&) const = default;

    uint64_t inode = 0;
    std::optional<int64_t> size;  // Unset for a pipe.
    int64_t modified_seconds = 0;
    int64_t modified_nanoseconds = 0;
  };

  static absl::StatusOr<std::unique_ptr<LocalFile>> Open(const FileAccess& access,
                                                         const std::string& path, Role role,
                                                         Progress on_progress);

  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile();

  // What to call it in errors.
  const std::string& name() const { return name_; }
  v1::TableFormat format() const { return format_; }
  const Version& version() const { return version_; }
  absl::Status CheckIs(const Version& version) const;

  // Use one of these, once. Both borrow this file.
  ByteSource Bytes() const;
  OpenedReader OpenReader(const Resources& resources, const ReadContext& context) const;

 private:
  explicit LocalFile(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
  std::string name_;
  v1::TableFormat format_ = v1::TABLE_FORMAT_UNSPECIFIED;
  Version version_;
  Progress on_progress_;
};

}  // namespace tablecheck
