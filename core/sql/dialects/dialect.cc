#include "core/sql/dialects/dialect.h"

#include <array>

#include "absl/strings/match.h"

namespace tablecheck {

const Dialect& Dialect::Usual() {
  static constexpr Dialect kUsual;
  return kUsual;
}

const Dialect* Dialect::Named(std::string_view name) {
  for (const Dialect* dialect : AllDialects()) {
    if (absl::EqualsIgnoreCase(dialect->name, name)) return dialect;
  }
  return nullptr;
}

std::span<const Dialect* const> AllDialects() {
  static const std::array all = {&PostgresDialect(), &DuckDbDialect(), &SqliteDialect()};
  return all;
}

}  // namespace tablecheck
