// One open file of an audit.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/audit/files.h"
#include "core/readers/readers.h"

namespace tablecheck::audit {

class LocalFile {
 public:
  using Progress = std::function<void(std::optional<double> fraction)>;

  static absl::StatusOr<std::unique_ptr<LocalFile>> Open(const Files& files,
                                                         const std::string& path, bool is_claimed);

  explicit LocalFile(int descriptor) : descriptor_(descriptor) {}
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile();

  // The format that it has, or for Parquet that it is sent in.
  v1::TableFormat stream_format() const { return stream_format_; }
  // Whether to read it with Columnar, which seeks, rather than with Bytes.
  bool is_columnar() const {
    return is_parquet_ || (stream_format_ == v1::TABLE_FORMAT_ARROW && size_);
  }

  // Use one of these, once. Both borrow this file.
  ByteSource Bytes(Progress on_progress) const;
  absl::StatusOr<ColumnarFile> Columnar(const Progress& on_progress);

 private:
  int descriptor_;
  v1::TableFormat stream_format_ = v1::TABLE_FORMAT_UNSPECIFIED;
  bool is_parquet_ = false;
  std::optional<int64_t> size_;  // Unset for a pipe.
};

}  // namespace tablecheck::audit
