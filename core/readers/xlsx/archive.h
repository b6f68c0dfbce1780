// The zip file that a workbook is.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/base/spool.h"
#include "core/readers/table_reader.h"

struct zip;

namespace tablecheck {

// Use it and its parts from one thread at a time.
class Archive {
 public:
  // The descriptor must outlive it.
  static absl::StatusOr<std::unique_ptr<Archive>> Open(int descriptor, Extent extent);

  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  ~Archive();

  bool Has(const std::string& name) const;
  // The source must not outlive the archive.
  absl::StatusOr<ByteSource> OpenPart(const std::string& name) const;
  // The most that one part may inflate to.
  int64_t max_part_bytes() const;

 private:
  struct Source;

  Archive();

  std::unique_ptr<Source> source_;
  zip* zip_ = nullptr;
};

absl::Status BrokenWorkbook(std::string_view detail);

}  // namespace tablecheck
