#include "core/tables/databases.h"

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/module.h"
#include "core/base/read_file.h"
#include "core/base/text.h"

namespace tablecheck {
namespace {

// Both use the extension .db, so the first bytes decide.
absl::StatusOr<std::string> DriverOfFile(const std::string& path) {
  constexpr size_t kSignatureBytes = 16;
  constexpr size_t kChecksumBytes = 8;
  if (std::error_code unused;
      std::filesystem::exists(path, unused) && !std::filesystem::is_regular_file(path, unused)) {
    return Refusal(kUnreadableFile, "", path + ": a database must be a regular file");
  }
  TC_ASSIGN_OR_RETURN(const std::string start, ReadFile(path, kSignatureBytes));
  if (start.starts_with("SQLite format 3")) return "sqlite";
  if (start.find("DUCK", kChecksumBytes) == kChecksumBytes) return "duckdb";
  return Refusal(kMalformedTable, "",
                 path + " is no SQLite or DuckDB database, or is an encrypted one");
}

// The second is one that no other table has.
std::array<std::string, 2> FullNamesOf(const StoredTable& table) {
  const auto quoted = [](const std::string& name) {
    return absl::StrCat("\"", absl::StrReplaceAll(name, {{"\"", "\"\""}}), "\"");
  };
  return {table.schema + "." + table.name, quoted(table.schema) + "." + quoted(table.name)};
}

// Those that fit `name` best: with no schema where the database needs none, and as it is spelt.
std::vector<std::shared_ptr<DatabaseTable>> TablesCalled(
    std::string_view name, std::span<const std::shared_ptr<DatabaseTable>> tables) {
  std::vector<std::shared_ptr<DatabaseTable>> found;
  for (const bool takes_hidden : {false, true}) {
    for (const bool exactly : {true, false}) {
      const auto fits = [&](const std::string& own) {
        return exactly ? own == name : NamesAreAlike(own, name);
      };
      std::ranges::copy_if(tables, std::back_inserter(found), [&](const auto& table) {
        const StoredTable& own = table->stored();
        return ((own.is_visible || takes_hidden) && fits(own.name)) ||
               std::ranges::any_of(FullNamesOf(own), fits);
      });
      if (!found.empty()) return found;
    }
  }
  return found;
}

// The shortest that finds each.
std::vector<std::string> UniqueNamesOf(std::span<const std::shared_ptr<DatabaseTable>> tables) {
  std::map<std::string, int> counts;
  for (const auto& table : tables) {
    const StoredTable& own = table->stored();
    ++counts[FullNamesOf(own)[0]];
    if (own.is_visible) ++counts[own.name];
  }
  std::vector<std::string> names;
  for (const auto& table : tables) {
    const std::string name = table->stored().ShortName();
    names.push_back(counts[name] == 1 ? name : FullNamesOf(table->stored())[1]);
  }
  return names;
}

}  // namespace

absl::StatusOr<const Databases::Tables*> Databases::Connect(DatabaseAddress address) {
  TC_RETURN_IF_ERROR(address.fault);
  if (access_.is_confined) {
    const auto allowed = DatabaseAddress::Parse(access_.allowed_database.value_or(""));
    if (!allowed || allowed->shown != address.shown) {
      return Refusal(kUnreadableFile, "",
                     absl::StrCat(address.shown,
                                  ": the only database that can be read is the one that "
                                  "this server's --database names",
                                  allowed ? ", " + allowed->shown : ""));
    }
    address = *allowed;
  }
  std::string driver = address.scheme;
  std::string location = address.location;
  if (address.is_file()) {
    TC_ASSIGN_OR_RETURN(driver, DriverOfFile(location));
    // The engines give some relative names, such as file:x.db, a meaning of their own.
    std::error_code unused;
    location = std::filesystem::canonical(location, unused);
  }
  if (const auto known = connected_.find(location); known != connected_.end()) {
    return &known->second;
  }
  TC_ASSIGN_OR_RETURN(const DatabaseModule* const module, LoadModule<DatabaseModule>());
  OpenedDatabase opened = module->open(driver, location);
  const auto stored = opened.ok() ? (*opened)->Tables() : opened.status();
  TC_RETURN_IF_ERROR(InFile(Printable(address.shown), address.Masked(stored.status())));
  const std::shared_ptr<Database> database = *std::move(opened);
  Tables& tables = connected_[location];
  for (const StoredTable& table : *stored) {
    tables.push_back(std::make_shared<DatabaseTable>(database, address, table));
  }
  return &tables;
}

absl::StatusOr<TableFile> Databases::Find(const DatabaseAddress& address,
                                          const FileOptions& options) {
  TC_ASSIGN_OR_RETURN(const Tables* const all, Connect(address));
  const Tables found = address.table.empty() ? *all : TablesCalled(address.table, *all);
  if (found.size() == 1) return DatabaseTable::AsFile(found[0], address.table, options);
  const std::vector<std::string> names = UniqueNamesOf(found.empty() ? *all : found);
  std::string detail = "it has no tables";
  if (!found.empty()) {
    detail = "name one of its tables after a #: " + ListNames(names);
  } else if (!names.empty()) {
    detail = absl::StrCat(
        "there is no table ", Quote(address.table), "; ",
        AdviceOnNearName(address.table, names).value_or("its tables are " + ListNames(names)));
  }
  return InFile(Printable(address.shown),
                Refusal(found.empty() ? kUnknownTable : kAmbiguousInput, "", detail));
}

absl::StatusOr<std::map<std::string, TableFile>> Databases::Offered(
    const std::optional<std::string>& path, const FileOptions& options) {
  std::map<std::string, TableFile> files;
  if (!path) return files;
  TC_ASSIGN_OR_RETURN(const DatabaseAddress address, DatabaseAddress::OfWhole(*path));
  TC_ASSIGN_OR_RETURN(const Tables* const tables, Connect(address));
  const std::vector<std::string> names = UniqueNamesOf(*tables);
  for (size_t i = 0; i < names.size(); ++i) {
    TableFile& file = files[names[i]] = DatabaseTable::AsFile((*tables)[i], names[i], options);
    file.is_offered = true;
  }
  return files;
}

absl::StatusOr<std::vector<std::string>> Databases::PathsIn(const DatabaseAddress& address) {
  TC_ASSIGN_OR_RETURN(const Tables* const tables, Connect(address));
  std::vector<std::string> paths = UniqueNamesOf(*tables);
  for (std::string& path : paths) path = absl::StrCat(address.location, "#", path);
  return paths;
}

std::string DialectOfDatabase(const std::string& path) {
  const std::optional<DatabaseAddress> address = DatabaseAddress::Parse(path);
  return address && address->is_file() ? DriverOfFile(address->location).value_or("") : "";
}

}  // namespace tablecheck
