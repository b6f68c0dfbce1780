#include "core/readers/databases/drivers.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace tablecheck {
namespace {

OpenedDatabase OpenDatabase(const std::string& driver, const std::string& location) {
  if (driver == "sqlite") return OpenSqlite(location);
  if (driver == "duckdb") return OpenDuckDb(location);
  return driver == "postgresql" ? OpenPostgres(location) : OpenByDriver(driver, location);
}

}  // namespace

extern "C" const DatabaseModule tablecheck_databases{OpenDatabase};

std::string QuotedName(std::string_view name, std::string_view quote) {
  return absl::StrCat(quote, absl::StrReplaceAll(name, {{quote, absl::StrCat(quote, quote)}}),
                      quote);
}

std::string QuotedName(const StoredTable& table, std::string_view quote) {
  return (table.schema.empty() ? "" : QuotedName(table.schema, quote) + ".") +
         QuotedName(table.name, quote);
}

std::string SelectOf(std::string_view table, std::span<const DatabaseColumn> columns) {
  const auto add = [](std::string* out, const DatabaseColumn& column) { *out += column.sql; };
  return absl::StrCat("SELECT ", columns.empty() ? "1" : absl::StrJoin(columns, ", ", add),
                      " FROM ", table, " t");
}

absl::Status DatabaseFault(std::string_view message) {
  // What follows is the SQL that we sent.
  message = message.substr(0, std::min(message.find("Query was:"), message.find("LINE 1:")));
  return Refusal(
      kUnreadableFile, "",
      absl::StrJoin(absl::StrSplit(message, absl::ByAnyChar("\n\t"), absl::SkipWhitespace()), " "));
}

}  // namespace tablecheck
