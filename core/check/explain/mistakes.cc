#include "core/check/explain/mistakes.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/check/explain/first_rows.h"
#include "core/check/explain/float_error.h"
#include "core/check/explain/sample.h"

namespace tablecheck::query {
namespace {

using Audit = v1::AuditDiscrepancy;
using Kind = Variation::Kind;

// In the order of Variation::Kind.
constexpr std::array kCauses = {
    Audit::CAUSE_FILTER_IGNORED,        Audit::CAUSE_INNER_FOR_LEFT_JOIN,
    Audit::CAUSE_NOT_IN_WITH_NULL,      Audit::CAUSE_INTEGER_DIVISION,
    Audit::CAUSE_LAST_DAY_MISSED,       Audit::CAUSE_TIME_ZONE_IGNORED,
    Audit::CAUSE_NULLS_AS_ZERO,         Audit::CAUSE_NULLS_COUNTED,
    Audit::CAUSE_DISTINCT_CONFUSED,     Audit::CAUSE_ROWS_COUNTED_TWICE,
    Audit::CAUSE_DIVIDED_BY_NEW_VALUE,  Audit::CAUSE_UNWEIGHTED_MEAN,
    Audit::CAUSE_ROUNDED_BEFORE_ADDING, Audit::CAUSE_OTHER_FUNCTION,
    Audit::CAUSE_FIRST_ROWS_ONLY,       Audit::CAUSE_AVERAGE_OF_AVERAGES,
    Audit::CAUSE_JOIN_FAN_OUT,          Audit::CAUSE_OTHER_DIALECT,
};

// Whether it is new.
bool AddCause(Audit::Cause cause, v1::QueryDiscrepancy& discrepancy) {
  if (std::ranges::count(discrepancy.likely_causes(), cause) > 0) return false;
  discrepancy.add_likely_causes(cause);
  std::ranges::sort(*discrepancy.mutable_likely_causes());
  return true;
}

void Name(const Variation& mistake, v1::QueryDiscrepancy& discrepancy) {
  if (mistake.kind == Kind::kOtherDialect) {
    absl::StrAppend(discrepancy.mutable_other_dialect(),
                    discrepancy.other_dialect().empty() ? "" : " or ", mistake.detail);
  }
  if (!AddCause(kCauses.at(static_cast<size_t>(mistake.kind)), discrepancy)) return;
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

// The name of the aggregate that a column is, if it is just one.
std::string_view FunctionOf(const Column& column) {
  const Expression* const call = column.expression;
  const bool is_call =
      call != nullptr && call->kind == Expression::Kind::kCall && !call->clauses->window;
  const auto names = {"count", "sum", "avg", "min", "max"};
  return is_call && std::ranges::count(names, call->text) > 0 ? call->text : std::string_view();
}

class MistakeFinder {
 public:
  MistakeFinder(const Comparer& comparer, const Differences& differences, Trials& trials,
                Verdict& verdict)
      : right_(comparer),
        question_(comparer.question()),
        differences_(differences),
        trials_(trials),
        findings_(verdict.findings),
        reply_(verdict.reply),
        evidence_(findings_.size()) {}

  absl::Status Run(Notes& notes) {
    if (std::ranges::all_of(findings_, &Finding::is_explained)) return absl::OkStatus();
    TC_ASSIGN_OR_RETURN(sample_, Sample::Of(right_, findings_, trials_.has_cut()));
    TC_RETURN_IF_ERROR(StudySample());
    if (!trials_.is_started()) {
      int64_t any_size = 0;
      for (const Finding& finding : findings_) {
        if (const auto watch = FirstRowsFor(finding)) {
          any_size = std::max(any_size, watch->any_size());
        }
      }
      const auto is_wanted = [&](const Variation& mistake) {
        return std::ranges::any_of(findings_,
                                   [&](const Finding& each) { return Concerns(mistake, each); });
      };
      TC_RETURN_IF_ERROR(trials_.Start(is_wanted, sample_.witnesses, any_size));
    }
    // One that cannot be compared with the claim does not give it.
    trials_.ForEach(
        [&](const Variation& mistake, const Answer& answer) {
          Work::Contain([&] { return Try(mistake, answer); }).IgnoreError();
        },
        notes);
    for (size_t i = 0; i < findings_.size(); ++i) {
      TryFirstRows(i);
      TryFloats(i);
    }
    return absl::OkStatus();
  }

 private:
  absl::Status StudySample() {
    is_wrong_.assign(sample_.claim.row_count, false);
    const auto mark = [&](uint32_t claim) {
      const uint32_t row = sample_.RowOf(claim);
      if (row < is_wrong_.size() && sample_.claimed_rows[row] == claim) is_wrong_[row] = true;
    };
    for (const auto& [claim, row] : differences_.changed) mark(claim);
    std::ranges::for_each(differences_.unexpected, mark);
    // A mistake that changes nothing that rounding does not already explain is no cause.
    TC_ASSIGN_OR_RETURN(const Answer own, sample_.Narrow(right_.answer()));
    TC_ASSIGN_OR_RETURN(const Comparer comparer,
                        Comparer::Of(question_, sample_.claim, own, right_.job()));
    TC_ASSIGN_OR_RETURN(const bool is_only_rounded,
                        comparer.With(Lenient(question_.closeness)).Holds());
    whole_closeness_ = is_only_rounded ? question_.closeness : Lenient(question_.closeness);
    return absl::OkStatus();
  }

  const ColumnPair& ColumnOf(const Finding& finding) const {
    return right_.columns()[finding.column.value()];
  }
  std::optional<ClaimedNumber> NumberOf(const Finding& finding) const {
    return finding.column ? ColumnOf(finding).ClaimedNumberAt(finding.claim) : std::nullopt;
  }
  v1::QueryDiscrepancy& DiscrepancyOf(size_t finding) {
    return *reply_.mutable_discrepancies(static_cast<int>(finding));
  }

  bool Concerns(const Variation& mistake, const Finding& finding) const {
    if (finding.is_explained) return false;
    if (mistake.kind == Kind::kRoundedBeforeAdding) {
      // To whole numbers, or to as many places as are shown.
      const std::optional<ClaimedNumber> number = NumberOf(finding);
      const int places =
          question_.closeness.places.value_or(number ? number->places.value_or(0) : 0);
      if (mistake.detail != "0" && mistake.detail != absl::StrCat(places)) return false;
    }
    const auto shows_it = [&](const ColumnPair& column) {
      const Expression* const value = column.computed().expression;
      return value != nullptr && absl::StrContains(value->place.part, mistake.call);
    };
    if (mistake.call.empty() || std::ranges::none_of(right_.columns(), shows_it)) return true;
    return finding.column ? shows_it(ColumnOf(finding))
                          : right_.keys().empty() || trials_.has_cut();
  }

  // The row of `mistaken` for each of the sample's, if something tells.
  absl::StatusOr<std::optional<Matching>> RowsFor(const Comparer& mistaken) const {
    const Result& result = mistaken.answer().result;
    const size_t count = sample_.claim.row_count;
    if (!right_.keys().empty()) return mistaken.MatchKeys(RowRange(0, count));
    if (count != 1 || result.rows.row_count != 1) return std::nullopt;
    TC_ASSIGN_OR_RETURN(Matching only, Matching::Empty(1, 1, right_.job().budget()));
    only.Pair(0, 0);
    return only;
  }

  bool GivesCell(const Comparer& mistaken, const Matching& rows, const Finding& finding) const {
    const uint32_t claim = sample_.RowOf(finding.claim);
    const uint32_t row = rows.row_of[claim];
    if (row == kNone) return false;
    const ColumnPair& column = mistaken.columns()[finding.column.value()];
    const std::optional<ClaimedNumber> number = NumberOf(finding);
    bool gives_it = column.Holds(claim, row);
    if (number && column.has_numbers()) {
      const Value right = ColumnOf(finding).NumberAt(finding.row);
      const Slip slip(*number, right, question_.closeness);
      gives_it =
          slip.IsExplainedBy(column.NumberAt(row)) ||
          (gives_it && !slip.is_rounded() && !number->Holds(right, Lenient(question_.closeness)));
    }
    // A short value is often met by chance, so then the mistake must spoil no row that is right.
    constexpr int kMinTellingDigits = 1000;
    if (!gives_it || (number && number->value && number->Digits() >= kMinTellingDigits)) {
      return gives_it;
    }
    for (uint32_t other = 0; other < is_wrong_.size(); ++other) {
      if (is_wrong_[other]) continue;
      if (rows.row_of[other] == kNone || !column.Holds(other, rows.row_of[other])) return false;
    }
    return true;
  }

  void GatherEvidence(const Variation& mistake, const Comparer& mistaken, const Matching& rows,
                      size_t i) {
    const Finding& finding = findings_[i];
    const Expression* const value = ColumnOf(finding).computed().expression;
    const uint32_t row = rows.row_of[sample_.RowOf(finding.claim)];
    if (mistake.kind != Kind::kOtherFunction || value == nullptr ||
        value->place.part != mistake.call || row == kNone) {
      return;
    }
    const ColumnPair& column = mistaken.columns()[finding.column.value()];
    const std::string function = mistake.detail.substr(0, mistake.detail.find('('));
    evidence_[i].totals.emplace(function, column.NumberAt(row));
    if (function != "avg") {
      evidence_[i].places = std::max(evidence_[i].places, column.equated().computed.scale);
    }
  }

  absl::Status Try(const Variation& mistake, const Answer& whole_answer) {
    TC_ASSIGN_OR_RETURN(const Answer answer, sample_.Narrow(whole_answer));
    const bool may_be_whole = question_.partial || answer.result.count == sample_.claim.row_count;
    if (!may_be_whole && right_.keys().empty()) return absl::OkStatus();
    TC_ASSIGN_OR_RETURN(Comparer exact,
                        Comparer::Of(question_, sample_.claim, answer, right_.job()));
    exact.set_keys(right_.keys());
    const Comparer mistaken = exact.With(Lenient(question_.closeness));
    TC_ASSIGN_OR_RETURN(const std::optional<Matching> rows, RowsFor(mistaken));
    std::optional<bool> gives_all;
    for (size_t i = 0; i < findings_.size(); ++i) {
      const Finding& finding = findings_[i];
      if (!Concerns(mistake, finding)) continue;
      if (finding.column && rows) {
        GatherEvidence(mistake, mistaken, *rows, i);
        if (GivesCell(mistaken, *rows, finding)) Name(mistake, DiscrepancyOf(i));
        continue;
      }
      if (!gives_all) {
        TC_ASSIGN_OR_RETURN(gives_all, may_be_whole ? exact.With(whole_closeness_).Holds() : false);
      }
      if (*gives_all) Name(mistake, DiscrepancyOf(i));
      const bool is_filtered_out =
          mistake.kind == Kind::kFilterIgnored && rows && !right_.answer().key_columns.empty() &&
          !trials_.has_cut() && !finding.repeats_key &&
          DiscrepancyOf(i).reason() == v1::QueryDiscrepancy::REASON_UNEXPECTED_ROW &&
          rows->row_of[sample_.RowOf(finding.claim)] != kNone;
      if (is_filtered_out) Name(mistake, DiscrepancyOf(i));
    }
    return absl::OkStatus();
  }

  std::optional<FirstRows> FirstRowsFor(const Finding& finding) const {
    const std::optional<ClaimedNumber> number = NumberOf(finding);
    if (!number || finding.is_explained) return std::nullopt;
    return FirstRows(FunctionOf(ColumnOf(finding).computed()), *number);
  }

  void TryFirstRows(size_t i) {
    const Finding& finding = findings_[i];
    const std::optional<FirstRows> watch = FirstRowsFor(finding);
    if (!watch || trials_.lengths().empty()) return;
    const Vector values =
        trials_.ValuesOverPrefixes(right_.claim().positions[finding.column.value()]);
    const ClaimedNumber number = NumberOf(finding).value();
    const Slip slip(number, ColumnOf(finding).NumberAt(finding.row), question_.closeness);
    if (values.type != Type::kNumber) return;
    if (const std::optional<int64_t> rows = watch->Find(trials_.lengths(), values, slip)) {
      Name({Kind::kFirstRowsOnly, "", static_cast<size_t>(*rows)}, DiscrepancyOf(i));
    }
  }

  void TryFloats(size_t i) {
    const Finding& finding = findings_[i];
    const std::optional<ClaimedNumber> number = NumberOf(finding);
    FloatEvidence& evidence = evidence_[i];
    if (!number || evidence.totals.empty()) return;
    const std::string_view function = FunctionOf(ColumnOf(finding).computed());
    evidence.totals.emplace(function, ColumnOf(finding).NumberAt(finding.row));
    evidence.has_single_floats = trials_.has_single_floats();
    if (!function.empty() && IsFloatError(function, evidence, *number)) {
      AddCause(Audit::CAUSE_FLOAT_ERROR, DiscrepancyOf(i));
    }
  }

  const Comparer& right_;
  const Question& question_;
  const Differences& differences_;
  Trials& trials_;
  const std::vector<Finding>& findings_;
  v1::CheckQueryResponse& reply_;
  std::vector<FloatEvidence> evidence_;  // For each finding.
  Sample sample_;
  std::vector<bool> is_wrong_;  // For each of the sample's rows.
  Closeness whole_closeness_;
};

}  // namespace

absl::Status FindMistakes(const Comparer& comparer, const Differences& differences, Trials& trials,
                          Verdict& verdict, Notes& notes) {
  return MistakeFinder(comparer, differences, trials, verdict).Run(notes);
}

}  // namespace tablecheck::query
