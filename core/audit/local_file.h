// The files of an audit, opened one at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "core/audit/auditor.h"
#include "core/audit/files.h"
#include "core/audit/question.h"
#include "core/readers/readers.h"

namespace tablecheck::audit {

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

  static absl::StatusOr<std::unique_ptr<LocalFile>> Open(const Files& files,
                                                         const std::string& path, Role role,
                                                         Progress on_progress);

  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile();

  // What to call it in errors.
  const std::string& name() const { return name_; }
  v1::TableFormat format() const { return format_; }
  const Version& version() const { return version_; }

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

// Visits the table's files and then the claimed one. It stops at an error, and puts the file's name
// in it.
absl::Status ForEachFile(const Question& question, const Files& files,
                         absl::FunctionRef<absl::Status(const LocalFile&, Role)> visit);

}  // namespace tablecheck::audit
