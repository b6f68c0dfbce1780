#include "core/tables/database_address.h"

#include <re2/re2.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/base/error.h"

namespace tablecheck {
namespace {

DatabaseAddress Unshowable(std::string_view advice) {
  return {.scheme = "unknown",
          .shown = "a database's URL",
          .fault = Refusal(kInvalidValue, "", absl::StrCat("a database's URL: ", advice))};
}

bool IsSecretName(std::string_view name) {
  static const auto& pattern = *new RE2("(?i)pass|pwd|secret|token|credential|api.?key|%");
  return RE2::PartialMatch(name, pattern) && name != "passfile";
}

// A URL is taken only in a form whose parts cannot be mistaken, since any might hold a password.
DatabaseAddress ParseUrl(std::string_view text) {
  static const auto& pattern =
      *new RE2(R"((?s)([a-zA-Z][a-zA-Z0-9-]*)(?:\+\w+)?://(?:([^:/@?#]*)(?::([^/@?#]*))?@)?)"
               R"(((?:(?:\[[^\]/@]*\]|[^:/@?#,\[]*)(?::\d+)?,?)*(?:/[^?#@]*)?))"
               R"((?:\?([^#]*))?(?:#([^#]*))?)",
               RE2::Latin1);
  DatabaseAddress address;
  std::string user;
  std::string password;
  std::string place;
  std::string query;
  const bool fits = RE2::FullMatch(text, pattern, &address.scheme, &user, &password, &place, &query,
                                   &address.table);
  std::vector<std::string_view> open_options;
  bool has_stray = absl::StrContains(address.table, '@') && absl::StrContains(address.table, '/');
  for (const std::string_view option : absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> sides =
        absl::StrSplit(option, absl::MaxSplits('=', 1));
    has_stray |= !absl::StrContains(option, '=') || absl::StrContains(sides.first, '@');
    if (IsSecretName(sides.first)) {
      address.secrets.emplace_back(sides.second);
    } else {
      open_options.push_back(option);
    }
  }
  if (!fits || has_stray || absl::StrContains(place, ';')) {
    return Unshowable(
        "expected postgresql://user@host:port/database#schema.table, with any @ / ? # or & "
        "in a password written as %40 and so on; or leave it out, and set PGPASSWORD");
  }
  absl::AsciiStrToLower(&address.scheme);
  if (address.scheme == "postgres") address.scheme = "postgresql";
  if (address.scheme == "sqlite" || address.scheme == "duckdb") {
    return Unshowable("name a file by its path, as in shop.sqlite#orders");
  }
  const std::string start = address.scheme + "://";
  const std::string_view rest = text.substr(text.find("://") + 3);
  address.location = absl::StrCat(start, rest.substr(0, rest.find('#')));
  address.shown = absl::StrCat(start, user, user.empty() ? "" : "@", place,
                               open_options.empty() ? "" : "?", absl::StrJoin(open_options, "&"));
  address.secrets.push_back(password);
  std::erase(address.secrets, "");
  return address;
}

}  // namespace

bool IsConnectionString(std::string_view text) {
  const auto has = [&](std::string_view key) { return absl::StrContainsIgnoreCase(text, key); };
  return !has("://") && (has("password=") || has("pwd="));
}

std::optional<DatabaseAddress> DatabaseAddress::Parse(std::string_view text) {
  if (absl::StrContains(text, "://")) return ParseUrl(text);
  if (IsConnectionString(text)) {
    return Unshowable("write it as postgresql://user@host:port/database#schema.table");
  }
  for (size_t end = text.find('#');; end = text.find('#', end + 1)) {
    const std::string path(text.substr(0, end));
    for (const std::string_view extension :
         {".sqlite", ".sqlite3", ".db", ".db3", ".duckdb", ".ddb"}) {
      if (!absl::EndsWithIgnoreCase(path, extension)) continue;
      return DatabaseAddress{"", path, path,
                             std::string(text.substr(std::min(path.size() + 1, text.size())))};
    }
    if (end == std::string_view::npos) return std::nullopt;
  }
}

absl::StatusOr<DatabaseAddress> DatabaseAddress::OfWhole(std::string_view text) {
  const std::optional<DatabaseAddress> address = Parse(text);
  if (!address || !address->table.empty()) {
    return Refusal(kInvalidValue, "",
                   "expected a whole database, such as shop.sqlite, warehouse.duckdb or "
                   "postgresql://host/name, with no # and no table");
  }
  TC_RETURN_IF_ERROR(address->fault);
  return *address;
}

absl::Status DatabaseAddress::Masked(const absl::Status& status) const {
  if (status.ok() || secrets.empty()) return status;
  std::vector<std::pair<std::string_view, std::string_view>> masks = {{location, shown}};
  for (const std::string& secret : secrets) masks.emplace_back(secret, "***");
  // A driver may have cut one short, or decoded it, before it complained of it.
  const std::string detail = absl::StrContains(status.message(), "percent-encoded") ||
                                     absl::StrContains(status.message(), "URI")
                                 ? "the driver finds the URL malformed"
                                 : absl::StrReplaceAll(DetailOf(status), masks);
  return CauseOf(status) == kUnreadableFile.word ? Refusal(kUnreadableFile, "", detail) : status;
}

absl::Status NoDatabasesOnServers() {
  return Refusal(kInvalidValue, "", "a server reads no database; check it here, with no server");
}

std::string ShownPath(std::string_view text) {
  const std::optional<DatabaseAddress> address = DatabaseAddress::Parse(text);
  if (!address) return std::string(text);
  return absl::StrCat(address->shown, address->table.empty() ? "" : "#", address->table);
}

}  // namespace tablecheck
