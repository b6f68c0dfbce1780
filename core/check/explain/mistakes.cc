#include "core/check/explain/mistakes.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>

#include "absl/strings/str_cat.h"

namespace tablecheck::query {
namespace {

using Audit = v1::AuditDiscrepancy;
using Kind = Variation::Kind;

// In the order of Variation::Kind.
constexpr std::array kCauses = {
    Audit::CAUSE_JOIN_FAN_OUT,        Audit::CAUSE_INNER_FOR_LEFT_JOIN,
    Audit::CAUSE_NOT_IN_WITH_NULL,    Audit::CAUSE_INTEGER_DIVISION,
    Audit::CAUSE_LAST_DAY_MISSED,     Audit::CAUSE_TIME_ZONE_IGNORED,
    Audit::CAUSE_FILTER_IGNORED,      Audit::CAUSE_NULLS_AS_ZERO,
    Audit::CAUSE_NULLS_COUNTED,       Audit::CAUSE_DISTINCT_CONFUSED,
    Audit::CAUSE_AVERAGE_OF_AVERAGES, Audit::CAUSE_OTHER_FUNCTION,
    Audit::CAUSE_FIRST_ROWS_ONLY,
};

Audit::Cause CauseOf(const Variation& mistake) {
  return kCauses.at(static_cast<size_t>(mistake.kind));
}

bool Names(const v1::QueryDiscrepancy& discrepancy, const Variation& mistake) {
  return std::ranges::count(discrepancy.likely_causes(), CauseOf(mistake)) > 0;
}

void Name(const Variation& mistake, v1::QueryDiscrepancy& discrepancy) {
  discrepancy.add_likely_causes(CauseOf(mistake));
  if (mistake.kind == Kind::kFilterIgnored) discrepancy.set_ignored_filter(mistake.detail);
  if (mistake.kind == Kind::kAverageOfAverages) {
    discrepancy.set_averaged_by(Printable(mistake.detail));
  }
  if (mistake.kind == Kind::kOtherFunction) discrepancy.set_other_function(mistake.detail);
  if (mistake.kind == Kind::kFirstRowsOnly) {
    discrepancy.set_first_rows(static_cast<int64_t>(mistake.site));
  }
}

// Whoever made the mistake may also have rounded, or used floats.
Closeness Lenient(Closeness closeness) {
  closeness.rounding = closeness.rounding.value_or(Rounding::kHalfUp);
  closeness.tolerance = closeness.tolerance.value_or(Decimal(1, 12));
  return closeness;
}

}  // namespace

bool HasSameTypes(const Answer& one, const Answer& other) {
  const auto type = [](const Answer::Column& column) { return column.values.type; };
  return std::ranges::equal(one.columns, other.columns, {}, type, type);
}

absl::Status MistakeFinder::Explain(std::span<const Finding> findings,
                                    v1::CheckQueryResponse& reply) const {
  const Closeness closeness = Lenient(question.closeness);
  const Comparer right(question, claim, answer, closeness, job);
  // A wrong cell is explained if all of its column is; a wrong row, if the whole claim is.
  const auto columns_of = [&](const Finding& finding) {
    if (!finding.column || (key_columns.empty() && claim.row_count > 1)) return right.all_columns();
    std::vector<size_t> columns = key_columns;
    columns.push_back(*finding.column);
    return columns;
  };
  // A mistake that changes nothing that the claim shows is no cause.
  std::map<std::vector<size_t>, bool> is_only_rounded;
  for (const Finding& finding : findings) {
    if (finding.is_explained || is_only_rounded.contains(columns_of(finding))) continue;
    TC_ASSIGN_OR_RETURN(is_only_rounded[columns_of(finding)], right.Holds(columns_of(finding)));
  }
  if (is_only_rounded.empty()) return absl::OkStatus();

  std::vector<Variation> mistakes = answer.offers;
  std::erase_if(mistakes, [](const Variation& offer) { return offer.kind > Kind::kFirstRowsOnly; });
  std::ranges::stable_sort(mistakes, {}, &Variation::kind);
  const int64_t rows_before = answerer.rows_scanned();
  job.AllowPairs(kMaxPairs);
  size_t tried_count = 0;
  for (const Variation& mistake : mistakes) {
    if (tried_count == kMaxRuns || answerer.rows_scanned() - rows_before > kMaxRows ||
        job.pairs_left() <= 0) {
      break;
    }
    const absl::StatusOr<Answer> mistaken = Work::Contain([&] { return answerer.Run(mistake); });
    if (!Work::Check().ok()) break;
    if (tablecheck::CauseOf(mistaken.status()) != kLimitExceeded.word) ++tried_count;
    if (!mistaken.ok() || !HasSameTypes(answer, *mistaken)) continue;
    std::map<std::vector<size_t>, bool> fits;
    for (const auto& [columns, is_rounded] : is_only_rounded) {
      fits[columns] =
          Comparer(question, claim, *mistaken, is_rounded ? question.closeness : closeness, job)
              .Holds(columns)
              .value_or(false) &&
          !(is_rounded && Comparer(question, claim, answer, question.closeness, job)
                              .Holds(columns)
                              .value_or(true));
    }
    for (int i = 0; const Finding& finding : findings) {
      v1::QueryDiscrepancy& discrepancy = *reply.mutable_discrepancies(i++);
      if (!finding.is_explained && fits[columns_of(finding)] && !Names(discrepancy, mistake)) {
        Name(mistake, discrepancy);
      }
    }
  }
  if (tried_count < mistakes.size()) {
    notes.Add(absl::StrCat("The search for causes reached its bound after ", tried_count, " of ",
                           mistakes.size(), " possible mistakes."));
  }
  return absl::OkStatus();
}

}  // namespace tablecheck::query
