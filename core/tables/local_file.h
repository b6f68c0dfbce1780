// The files on this machine that one check reads.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/job.h"
#include "core/tables/databases.h"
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
    // For "NAME=PATH", or for a path alone.
    static Named Parse(const std::string& text);
    // Its stem, or what follows its #, is the name.
    static Named Unnamed(const std::string& text);

    std::string name;
    std::string path;
    Own own;
  };

  // If the question names none, it takes that of the database's file.
  void LendDialect(auto& question) const {
    const std::string dialect = DialectOfDatabase(database.value_or(""));
    if (!dialect.empty() && !question.has_dialect()) question.set_dialect(dialect);
  }
  // The tables' files, and then the claimed table's. They borrow from this.
  absl::StatusOr<std::vector<LocalFile>> Find() const;

  std::vector<Named> tables;
  std::optional<std::string> database;     // All of its tables too, but for those that these hide.
  std::vector<std::string> unread_tables;  // Others that the caller has, for a refusal to list.
  std::optional<std::string> claimed;
  Own claimed_own;
  // In place of `claimed`: a request whose `claimed_rows` are the claim.
  Tables* claimed_rows = nullptr;
};

}  // namespace tablecheck
