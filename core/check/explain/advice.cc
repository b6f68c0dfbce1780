#include "core/check/explain/advice.h"

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/values/decimal.h"

namespace tablecheck {

Advice AdviceFor(int cause, const v1::QueryDiscrepancy& discrepancy,
                 const v1::QueryQuestion& question) {
  using Discrepancy = v1::AuditDiscrepancy;
  switch (cause) {
    case Discrepancy::CAUSE_ROUNDED:
      if (question.has_places()) {
        return {"rounding the right value", "It was not rounded as `round` and `places` say."};
      }
      return {"rounding the right value",
              question.has_round()
                  ? "It was rounded by another rule than `round` names."
                  : "If that was meant, check with `round` half-up or `round` half-even."};
    case Discrepancy::CAUSE_TRUNCATED:
      return {"cutting digits off, as integer division does",
              "Divide as decimals, or check with `round` down."};
    case Discrepancy::CAUSE_FLOAT_ERROR:
      return {"binary floating-point error",
              "Compute with a decimal type, or check with `tolerance`."};
    case Discrepancy::CAUSE_NULLS_AS_ZERO:
      return {"taking nulls as 0", "Leave nulls out; with no values left, the result is null."};
    case Discrepancy::CAUSE_NULLS_COUNTED:
      return {"counting nulls", "Drop the nulls before counting."};
    case Discrepancy::CAUSE_DISTINCT_CONFUSED:
      return {"counting every value, repeats included", "Count each different value once."};
    case Discrepancy::CAUSE_FILTER_IGNORED:
      return {"ignoring the filter",
              absl::StrCat("Keep only the rows where ", discrepancy.ignored_filter(), ".")};
    case Discrepancy::CAUSE_FIRST_ROWS_ONLY:
      return {"using only the first " + Counted(discrepancy.first_rows(), "row", "rows"),
              "Compute over the whole table, not a preview."};
    case Discrepancy::CAUSE_INTEGER_OVERFLOW:
      return {"an integer overflow", "Add up in a wider integer type, or a decimal one."};
    case Discrepancy::CAUSE_POWER_OF_TEN:
      return {absl::StrCat(discrepancy.power_of_ten() > 0 ? "multiplying" : "dividing",
                           " the right value by ",
                           WithCommas(PowerOfTen(std::abs(discrepancy.power_of_ten())).get_str())),
              "Check the unit: cents or whole units, a percentage or a fraction."};
    case Discrepancy::CAUSE_SIGN_FLIPPED:
      return {"a flipped sign", "Check which direction counts as positive."};
    case Discrepancy::CAUSE_OTHER_FUNCTION:
      return {absl::StrCat("computing ", discrepancy.other_function(), " instead"),
              question.sql().empty() ? absl::StrCat("Use ", discrepancy.column(), ".")
                                     : "Use the aggregate that the query has."};
    case Discrepancy::CAUSE_NULL_GROUP_DROPPED:
      return {"dropping rows whose key is null",
              "Keep them as a group; in pandas, use groupby(dropna=False)."};
    case Discrepancy::CAUSE_JOIN_FAN_OUT:
      return {"a join in place of EXISTS or IN, which repeats a row for each match",
              "Keep each row once, however many matches it has."};
    case Discrepancy::CAUSE_INNER_FOR_LEFT_JOIN:
      return {"an inner join in place of the outer one", "Keep the rows that have no match."};
    case Discrepancy::CAUSE_NOT_IN_WITH_NULL:
      return {"NOT IN in place of NOT EXISTS",
              "With a null on either side NOT IN is never true; use NOT EXISTS."};
    case Discrepancy::CAUSE_INTEGER_DIVISION:
      return {"integer division", "Cast one side to a decimal type before dividing."};
    case Discrepancy::CAUSE_LAST_DAY_MISSED:
      return {"ending the range at its last day's midnight", "Compare with < and the next day."};
    case Discrepancy::CAUSE_TIME_ZONE_IGNORED:
      return {"cutting days in UTC",
              "Convert to the local zone before taking the day or the month."};
    case Discrepancy::CAUSE_AVERAGE_OF_AVERAGES:
      return {absl::StrCat("averaging the averages for each ", discrepancy.averaged_by()),
              "Average the rows themselves, or weight each group by its size."};
    case Discrepancy::CAUSE_ROWS_COUNTED_TWICE:
      return {"counting rows twice",
              "Look for a total row, a file read twice or a missing DISTINCT."};
    case Discrepancy::CAUSE_ROUNDED_BEFORE_ADDING:
      return {"rounding each value before adding",
              "Add the exact values, and round only the result."};
    case Discrepancy::CAUSE_UNWEIGHTED_MEAN:
      return {"a mean that gives every row the same weight", "Divide the one sum by the other."};
    case Discrepancy::CAUSE_DIVIDED_BY_NEW_VALUE:
      return {"dividing the change by the new value", "Divide it by the old one."};
    case Discrepancy::CAUSE_OTHER_DIALECT:
      return {"the meaning that the SQL has in " + discrepancy.other_dialect(),
              "If it was run there, name the engine with `dialect`."};
    default:
      return {"a mistake that only the server knows", "A newer tablecheck can name it."};
  }
}

}  // namespace tablecheck
