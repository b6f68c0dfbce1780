#include "core/readers/xlsx/archive.h"

#include <zip.h>

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/error.h"

namespace tablecheck {
namespace {

// Real sheets inflate to 5 to 30 times their size.
constexpr int64_t kFreeInflatedBytes = 256 << 20;
constexpr int64_t kMaxInflation = 100;
constexpr int64_t kMaxInflatedBytes = int64_t{8} << 30;
// libzip holds the whole list of parts, which is all that it reads at first.
constexpr int64_t kMaxDirectoryBytes = 8 << 20;

// Some Windows programs write backslashes in the names.
zip_int64_t IndexOf(zip* archive, const std::string& name) {
  const zip_int64_t index = zip_name_locate(archive, name.c_str(), ZIP_FL_NOCASE);
  return index >= 0 ? index
                    : zip_name_locate(archive, absl::StrReplaceAll(name, {{"/", "\\"}}).c_str(),
                                      ZIP_FL_NOCASE);
}

}  // namespace

// Lets libzip read a part of a file.
struct Archive::Source {
  static zip_int64_t Serve(void* self, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    Source& source = *static_cast<Source*>(self);
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_READ:
        return source.Read({static_cast<char*>(data), size});
      case ZIP_SOURCE_SEEK: {
        const zip_int64_t offset = zip_source_seek_compute_offset(source.offset, source.extent.size,
                                                                  data, size, &source.error);
        if (offset >= 0) source.offset = offset;
        return offset < 0 ? -1 : 0;
      }
      case ZIP_SOURCE_TELL:
        return source.offset;
      case ZIP_SOURCE_STAT: {
        auto& stat = *static_cast<zip_stat_t*>(data);
        zip_stat_init(&stat);
        stat.size = source.extent.size;
        stat.valid = ZIP_STAT_SIZE;
        return sizeof(stat);
      }
      case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&source.error, data, size);
      default:
        return 0;
    }
  }

  zip_int64_t Read(std::span<char> buffer) {
    const absl::StatusOr<size_t> size = ReadExtent(descriptor, extent, offset, buffer);
    bytes_left -= static_cast<int64_t>(size.value_or(0));
    if (!size.ok() || bytes_left < 0) {
      zip_error_set(&error, ZIP_ER_READ, 0);
      return -1;
    }
    offset += static_cast<int64_t>(*size);
    return static_cast<zip_int64_t>(*size);
  }

  int descriptor = -1;
  Extent extent;
  int64_t offset = 0;
  int64_t bytes_left = kMaxDirectoryBytes;
  zip_error_t error{};
};

absl::Status BrokenWorkbook(std::string_view detail) {
  return Refusal(kMalformedTable, "",
                 absl::StrCat("corrupt, cut short or no xlsx workbook: ", detail));
}

Archive::Archive() : source_(std::make_unique<Source>()) {}

Archive::~Archive() {
  if (zip_ != nullptr) zip_discard(zip_);
}

absl::StatusOr<std::unique_ptr<Archive>> Archive::Open(int descriptor, Extent extent) {
  std::string start(4, '\0');
  TC_RETURN_IF_ERROR(ReadExtent(descriptor, extent, 0, start).status());
  if (start == "\xD0\xCF\x11\xE0") {
    return Refusal(kMalformedTable, "",
                   "this is an xls workbook, or one with a password; save it as plain xlsx");
  }
  if (!start.starts_with("PK")) {
    return Refusal(kMalformedTable, "", "this is no xlsx workbook; if it is text, use",
                   {{"format", "csv"}});
  }
  std::unique_ptr<Archive> archive(new Archive);
  Source& source = *archive->source_;
  source.descriptor = descriptor;
  source.extent = extent;
  zip_error_t error{};
  zip_source_t* const opened = zip_source_function_create(Source::Serve, &source, &error);
  if (opened != nullptr) archive->zip_ = zip_open_from_source(opened, ZIP_RDONLY, &error);
  if (archive->zip_ != nullptr) {
    source.bytes_left = INT64_MAX;
    return archive;
  }
  zip_source_free(opened);
  absl::Status status =
      BrokenWorkbook(source.bytes_left < 0 ? "it has too many parts" : zip_error_strerror(&error));
  zip_error_fini(&error);
  return status;
}

bool Archive::Has(const std::string& name) const { return IndexOf(zip_, name) >= 0; }

int64_t Archive::max_part_bytes() const {
  return std::min(kMaxInflatedBytes, kFreeInflatedBytes + kMaxInflation * source_->extent.size);
}

absl::StatusOr<ByteSource> Archive::OpenPart(const std::string& name) const {
  zip_stat_t stat;
  if (!Has(name) || zip_stat_index(zip_, IndexOf(zip_, name), 0, &stat) != 0) {
    return BrokenWorkbook("it lacks " + Quote(name));
  }
  if (std::cmp_greater(stat.size, max_part_bytes())) {
    return Refusal(kLimitExceeded, "",
                   absl::StrCat(Quote(name), " would inflate to ", stat.size,
                                " bytes, and this workbook's parts may take at most ",
                                max_part_bytes(), "; save the sheet as CSV"));
  }
  zip_file_t* const opened = zip_fopen_index(zip_, stat.index, 0);
  if (opened == nullptr) return BrokenWorkbook(zip_strerror(zip_));
  return [file = std::shared_ptr<zip_file_t>(opened, zip_fclose),
          left = stat.size](std::span<char> buffer) mutable -> absl::StatusOr<size_t> {
    const zip_int64_t size = zip_fread(file.get(), buffer.data(), buffer.size());
    if (size < 0) return BrokenWorkbook(zip_file_strerror(file.get()));
    if (std::cmp_greater(size, left)) return BrokenWorkbook("a part inflates past its stated size");
    left -= size;
    return size;
  };
}

}  // namespace tablecheck
