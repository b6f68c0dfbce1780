#include "client/cli/advice.h"

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "core/values/decimal.h"

namespace tablecheck::cli {

namespace {

std::string WithCommas(std::string digits) {
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return digits;
}

}  // namespace

std::string Counted(int64_t count, std::string_view one, std::string_view many) {
  return absl::StrCat(WithCommas(absl::StrCat(count)), " ", count == 1 ? one : many);
}

Advice AdviceFor(int cause, const v1::AuditDiscrepancy& discrepancy,
                 const v1::AuditQuestion& question) {
  using Discrepancy = v1::AuditDiscrepancy;
  switch (cause) {
    case Discrepancy::CAUSE_ROUNDED:
      if (question.has_places()) {
        return {"rounding the right value", "It was not rounded as --round and --places say."};
      }
      return {"rounding the right value",
              question.has_round()
                  ? "It was rounded by another rule than --round names."
                  : "If that was meant, check with --round half-up or --round half-even."};
    case Discrepancy::CAUSE_TRUNCATED:
      return {"cutting digits off, as integer division does",
              "Divide as decimals, or check with --round down."};
    case Discrepancy::CAUSE_FLOAT_ERROR:
      return {"binary floating-point error",
              "Compute with a decimal type, or check with --tolerance."};
    case Discrepancy::CAUSE_NULLS_AS_ZERO:
      return {"taking nulls as 0", "Leave nulls out; with no values left, the result is null."};
    case Discrepancy::CAUSE_NULLS_COUNTED:
      return {"counting nulls", "Drop the nulls before counting."};
    case Discrepancy::CAUSE_DISTINCT_CONFUSED:
      return {"counting every value, repeats included", "Count each different value once."};
    case Discrepancy::CAUSE_FILTER_IGNORED:
      return {"ignoring the filter",
              absl::StrCat("Keep only the rows where ", question.where(), ".")};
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
              absl::StrCat("Use ", discrepancy.aggregate(), ".")};
    case Discrepancy::CAUSE_NULL_GROUP_DROPPED:
      return {"dropping rows whose key is null",
              "Keep them as a group; in pandas, use groupby(dropna=False)."};
    default:
      return {"a mistake that only the server knows", "A newer tablecheck can name it."};
  }
}

}  // namespace tablecheck::cli
