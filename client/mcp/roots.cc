#include "client/mcp/roots.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/error.h"
#include "core/base/read_file.h"

namespace tablecheck::mcp {
namespace {

namespace fs = std::filesystem;

// Empty if there is no such file.
fs::path Canonical(const fs::path& path) {
  std::error_code error;
  return fs::canonical(path, error);
}

fs::file_type TypeOf(const fs::path& path) {
  std::error_code error;
  return fs::status(path, error).type();
}

bool IsFileOrFolder(const fs::path& path) {
  return TypeOf(path) == fs::file_type::regular || TypeOf(path) == fs::file_type::directory;
}

}  // namespace

absl::StatusOr<Roots> Roots::Of(std::vector<std::string> folders,
                                std::optional<std::string> database) {
  if (folders.empty()) folders = {"."};
  Roots roots;
  if (database) TC_RETURN_IF_ERROR(DatabaseAddress::OfWhole(*database).status());
  roots.database_ = std::move(database);
  for (const std::string& folder : folders) {
    if (TypeOf(roots.folders_.emplace_back(Canonical(folder))) != fs::file_type::directory) {
      return Refusal(kUnreadableFile, "", absl::StrCat("the root ", folder, " is not a folder"));
    }
  }
  return roots;
}

FileAccess Roots::Access() const {
  return {.open = std::bind_front(&Roots::Open, this),
          .is_confined = true,
          .allowed_database = database_};
}

bool Roots::Contain(const fs::path& canonical) const {
  return std::ranges::any_of(folders_, [&](const fs::path& folder) {
    return std::ranges::mismatch(folder, canonical).in1 == folder.end();
  });
}

absl::StatusOr<int> Roots::Open(const std::string& path) const {
  // The same words whether or not the file exists, so that nothing is learnt of the outside.
  absl::Status outside =
      Refusal(kUnreadableFile, "",
              absl::StrCat(Printable(path), ": there is no such file inside ", ToString()));
  if (absl::StrContains(path, '\0')) return outside;
  // A step up is taken in the text. On the disk it would fail where the step before it did.
  const fs::path direct = fs::path(path).lexically_normal();
  std::set<fs::path> meanings = {Canonical(direct)};
  for (const fs::path& folder : folders_) meanings.insert(Canonical(folder / direct));
  std::erase_if(meanings,
                [&](const fs::path& file) { return !Contain(file) || !IsFileOrFolder(file); });
  if (meanings.empty()) return outside;
  if (meanings.size() > 1) {
    return Refusal(kAmbiguousInput, "",
                   absl::StrCat(path, " could be ", meanings.begin()->string(), " or ",
                                meanings.rbegin()->string(), "; give the whole path"));
  }
  // A link or a pipe may have been put in the way since, so what was opened is checked again.
  const int descriptor =
      open(meanings.begin()->c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (descriptor < 0) return UnreadableFile(path);
  const fs::path opened = absl::StrCat("/proc/self/fd/", descriptor);
  if (Contain(Canonical(opened)) && IsFileOrFolder(opened)) return descriptor;
  close(descriptor);
  return outside;
}

std::string Roots::ToString() const {
  return absl::StrJoin(folders_, " or ", [](std::string* out, const fs::path& folder) {
    *out += Printable(folder.string());
  });
}

}  // namespace tablecheck::mcp
