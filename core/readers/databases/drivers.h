#pragma once

#include "core/base/error.h"
#include "core/readers/database.h"

namespace tablecheck {

OpenedDatabase OpenSqlite(const std::string& path);
OpenedDatabase OpenDuckDb(const std::string& path);
OpenedDatabase OpenPostgres(std::string url);
// With the ADBC driver that is installed under that name.
OpenedDatabase OpenByDriver(const std::string& driver, const std::string& url);

// For SQL, in which it then stays a name.
std::string QuotedName(std::string_view name, std::string_view quote = "\"");
std::string QuotedName(const StoredTable& table, std::string_view quote = "\"");
// The columns' `sql` may call the table t.
std::string SelectOf(std::string_view table, std::span<const DatabaseColumn> columns);

absl::Status DatabaseFault(std::string_view message);

}  // namespace tablecheck
