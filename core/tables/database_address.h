// A path that names a database, or one of its tables: shop.sqlite#orders, or a URL.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace tablecheck {

struct DatabaseAddress {
  // None for any other path.
  static std::optional<DatabaseAddress> Parse(std::string_view text);
  // Refuses any path but that of a whole database.
  static absl::StatusOr<DatabaseAddress> OfWhole(std::string_view text);

  bool is_file() const { return scheme.empty(); }
  // The same refusal without its secrets, which a driver may have quoted.
  absl::Status Masked(const absl::Status& status) const;

  std::string scheme;
  std::string location;  // For the driver alone.
  std::string shown;     // The same with no password.
  std::string table;     // Empty if it names none.
  std::vector<std::string> secrets;
  absl::Status fault;  // If it cannot be told where a password ends.
};

// Such as "host=x password=y", which is refused.
bool IsConnectionString(std::string_view text);

absl::Status NoDatabasesOnServers();

// What may be shown of any path.
std::string ShownPath(std::string_view text);

}  // namespace tablecheck
