// PostgreSQL, in locale C or with letters that all have a case.
#include <array>

#include "core/sql/dialects/dialect.h"
#include "core/sql/functions/functions.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck {
namespace {

// A date is truncated as an instant.
Bound BindTruncateInZone(FunctionCall& call) {
  Term& values = call.arguments[1];
  if (StandsForInstants(call.binding, values)) values = As(call.binding, values, Type::kInstant);
  return BindTruncate(call);
}

std::span<const FunctionEntry> PostgresFunctions() {
  static constexpr auto kEntries = std::to_array<FunctionEntry>({
      {"date_trunc", "tx", BindTruncateInZone},
  });
  return kEntries;
}

}  // namespace

const Dialect& PostgresDialect() {
  static constexpr Dialect kPostgres{
      .name = "postgres",
      .divides_integers_whole = true,
      .nullif_widens = true,
      .big_integer_sums = NumberKind::kDecimal,
      .float_ties = Dialect::FloatTies::kToEven,
      .functions = PostgresFunctions,
  };
  return kPostgres;
}

}  // namespace tablecheck
