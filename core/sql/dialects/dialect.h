// What SQL means on one engine: its rules, and its own functions. One binder and one set of kernels
// serve them all. To add an engine, give it a file here and a place in AllDialects.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/engine/functions/texts.h"
#include "core/engine/vector.h"

namespace tablecheck {

struct Binding;
struct FunctionEntry;
struct Scalar;

// The defaults are those of a query that names no dialect.
struct Dialect {
  enum class NullOrder : uint8_t { kLargest, kSmallest, kLast };
  enum class FloatTies : uint8_t {
    kAway,
    kToEven,
    kAsScaled,  // Away, but of the float that multiplying by a power of ten gives.
  };
  using Caster = absl::StatusOr<const Scalar*> (*)(Binding&, const Scalar* values,
                                                   std::string_view type,
                                                   std::span<const int> numbers);

  static const Dialect& Usual();
  // Null if there is none.
  static const Dialect* Named(std::string_view name);

  // Only then do numbers have a NumberKind.
  bool is_named() const { return !name.empty(); }

  std::string_view name;

  // How it is written.
  // || binds tightest, and = looser than <. Joins and set operations go from left to right, a JOIN
  // needs no ON, and a WITH no RECURSIVE.
  bool has_flat_grammar = false;
  bool has_lists = false;  // Otherwise generate_series gives rows wherever it stands.
  bool brackets_quote_names = false;

  // What a name stands for.
  bool quoted_names_may_be_text = false;
  bool has_lateral_aliases = true;  // In the same SELECT's later values.
  bool aliases_hide_outer_columns = false;
  bool aliases_hide_ungrouped_columns = false;  // In HAVING.
  // Beside a lone min or max, a column that is not grouped is taken from the row that has it.
  bool columns_follow_extremes = false;

  // Rows.
  NullOrder nulls = NullOrder::kLargest;
  bool subqueries_give_first_row = false;
  bool negative_limits_keep_all = false;
  bool recursion_keeps_first_types = false;

  // Numbers.
  bool divides_integers_whole = false;
  bool divides_by_zero_to_null = false;
  bool booleans_are_numbers = false;
  bool slopes_may_be_nan = false;  // And correlations. We have null there, which sorts otherwise.
  bool nullif_widens = false;      // To the kind of its second argument.
  bool quantiles_keep_places = false;                   // Of decimals. The rest is cut off.
  NumberKind decimals = NumberKind::kDecimal;           // In a typed file.
  NumberKind decimal_cells = NumberKind::kDecimal;      // In an untyped column.
  NumberKind decimal_literals = NumberKind::kDecimal;   // Such as 1.5.
  NumberKind exponent_literals = NumberKind::kDecimal;  // Such as 1e3.
  NumberKind quotients = NumberKind::kDecimal;          // At least, unless they are whole.
  NumberKind big_integer_sums = NumberKind::kBigInteger;
  FloatTies float_ties = FloatTies::kAway;  // In round.
  int least_float_places = 0;               // As text.

  // Text and time.
  // There are only numbers and text, and either may stand for the other. Dates are text.
  bool has_dynamic_types = false;
  bool has_own_intervals = false;  // It prints and divides them in other ways than PostgreSQL.
  bool has_regexes_of_re2 = false;
  bool like_ignores_case = false;
  std::string_view like_escape = "\\";
  std::optional<Letters> letters;  // If unset, a claim holds under either rule.

  Caster cast = nullptr;  // If it differs from Cast.
  // They hide the common ones that have their names and take as many arguments.
  std::span<const FunctionEntry> (*functions)() = nullptr;
};

const Dialect& PostgresDialect();
const Dialect& DuckDbDialect();
const Dialect& SqliteDialect();

// Those that have names.
std::span<const Dialect* const> AllDialects();

}  // namespace tablecheck
