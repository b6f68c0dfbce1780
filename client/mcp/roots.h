// The folders that an agent may name files in, and the one database that it may read.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/tables/local_paths.h"

namespace tablecheck::mcp {

class Roots {
 public:
  // No folder means the working directory.
  static absl::StatusOr<Roots> Of(std::vector<std::string> folders,
                                  std::optional<std::string> database = std::nullopt);

  // Opens a regular file or a folder that is inside a root once all links are followed. A relative
  // path may start from any root, or from the working directory. The caller owns the descriptor.
  absl::StatusOr<int> Open(const std::string& path) const;

  // The folders, for a person or a model to read.
  std::string ToString() const;

  bool Contain(const std::filesystem::path& canonical) const;
  // It borrows this.
  FileAccess Access() const;
  const std::optional<std::string>& database() const { return database_; }
  const std::vector<std::filesystem::path>& folders() const { return folders_; }

 private:
  std::vector<std::filesystem::path> folders_;  // Canonical.
  std::optional<std::string> database_;
};

}  // namespace tablecheck::mcp
