#include "core/base/read_file.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"

namespace tablecheck {

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t max_bytes) {
  const std::unique_ptr<FILE, int (*)(FILE*)> opened(
      path == "-" ? nullptr : std::fopen(path.c_str(), "rb"), std::fclose);
  FILE* file = path == "-" ? stdin : opened.get();
  if (file == nullptr) return UnreadableFile(path);
  // In steps, so that a short file costs little under a high limit.
  std::string text;
  while (text.size() < max_bytes && std::feof(file) == 0 && std::ferror(file) == 0) {
    const size_t start = text.size();
    text.resize(std::min(max_bytes, start + (size_t{256} << 10)));
    text.resize(start + std::fread(text.data() + start, 1, text.size() - start, file));
  }
  if (std::ferror(file) != 0) return UnreadableFile(path);
  return text;
}

absl::Status UnreadableFile(const std::string& path) {
  const std::string reason = std::generic_category().message(errno);
  return Refusal(kUnreadableFile, "", absl::StrCat(path, ": ", reason));
}

}  // namespace tablecheck
