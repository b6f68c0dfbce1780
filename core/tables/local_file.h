// The files on this machine that one check reads.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/job.h"
#include "core/tables/local_paths.h"

namespace tablecheck {

// For a check that has this process to itself: half of the memory that is available now, and a
// thread for each core that it may use, up to 16.
Resources UsualResources();

struct LocalFile : LocalPath {
  // These borrow `access`. Each opens the file anew, since there may be more than a process can
  // hold open, and refuses it if it has changed. A pipe can be opened once.
  absl::StatusOr<ByteSource> OpenBytes(const FileAccess& access) const;
  // If it is a pipe, it has no bytes yet.
  absl::StatusOr<TableFile> AsTableFile(const FileAccess& access, const FileOptions& options) const;

  std::optional<std::string> table;  // None for the claimed table.
  // Its part of the whole, for telling progress.
  double done_before = 0;
  double share = 1;
  const FileOptions* own_options = nullptr;  // These replace the question's.
};

struct Files : FileAccess {
  // How one table is read, where that differs from the rest.
  struct Own {
    std::string format;
    std::optional<FileOptions> options;
  };

  struct Named {
    // For "NAME=PATH", or for a path alone, whose stem or sheet is then the name.
    static Named Parse(const std::string& text);

    std::string name;
    std::string path;
    Own own;
  };

  // The tables' files, and then the claimed table's. They borrow from this.
  absl::StatusOr<std::vector<LocalFile>> Find() const;

  std::vector<Named> tables;
  std::vector<std::string> unread_tables;  // Others that the caller has, for a refusal to list.
  std::optional<std::string> claimed;
  Own claimed_own;
  // In place of `claimed`: a request whose `claimed_rows` are the claim.
  Tables* claimed_rows = nullptr;
};

}  // namespace tablecheck
