// The databases of one check. Each has one connection, and so one snapshot for all of its tables.
#pragma once

#include <map>

#include "core/tables/database_table.h"
#include "core/tables/local_paths.h"

namespace tablecheck {

// Use from one thread.
class Databases {
 public:
  // `access` must outlive it. Its files need not.
  explicit Databases(const FileAccess& access) : access_(access) {}

  // The table that the address names, or its database's only one.
  absl::StatusOr<TableFile> Find(const DatabaseAddress& address, const FileOptions& options);
  // All of those of the database at `path`, by the names that a query calls them.
  absl::StatusOr<std::map<std::string, TableFile>> Offered(const std::optional<std::string>& path,
                                                           const FileOptions& options);
  // A path to each table of the database.
  absl::StatusOr<std::vector<std::string>> PathsIn(const DatabaseAddress& address);

 private:
  using Tables = std::vector<std::shared_ptr<DatabaseTable>>;

  absl::StatusOr<const Tables*> Connect(DatabaseAddress address);

  const FileAccess& access_;
  std::map<std::string, Tables> connected_;
};

// The dialect of SQL that is run on the database at `path`, if its file tells; or else empty.
std::string DialectOfDatabase(const std::string& path);

}  // namespace tablecheck
