#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/advice.h"
#include "client/cli/page.h"
#include "client/cli/report.h"
#include "core/check/audit/question.h"

namespace tablecheck::cli {
namespace {

using Discrepancy = v1::AuditDiscrepancy;

class Writer {
 public:
  Writer(const v1::AuditQuestion& message, const audit::Question& question,
         const v1::AuditTableResponse& reply)
      : message_(message),
        question_(question),
        reply_(reply),
        page_(question.is_grouped() ? 12 : 7, message, reply) {}

  std::string Write() && {
    if (question_.is_grouped()) {
      for (const Discrepancy& discrepancy : reply_.discrepancies()) WriteDiscrepancy(discrepancy);
    } else {
      WriteClaims();
    }
    return std::move(page_).Finish(
        unlisted_count(), Verdict(),
        message_.has_where() ? Counted(reply_.rows_matched(), "matched, ", "matched, ") : "");
  }

 private:
  int64_t unlisted_count() const {
    return reply_.discrepancy_count() - reply_.discrepancies_size();
  }

  // The reply lists the wrong claims in order, so those in between hold.
  void WriteClaims() {
    auto next = reply_.discrepancies().begin();
    for (const auto& [value, aggregate, claimed, is_quoted] : question_.aggregates) {
      const bool is_past_list = next == reply_.discrepancies().end();
      if (is_past_list && unlisted_count() > 0) return;
      if (!is_past_list && next->aggregate() == aggregate &&
          (!next->has_claimed() || next->claimed() == claimed) &&
          (next->has_claimed() || absl::EqualsIgnoreCase(claimed, "null") ||
           std::ranges::count(question_.reading.null_tokens, claimed) > 0)) {
        WriteDiscrepancy(*next++);
      } else {
        page_.Line("holds", Style::kGood, Printable(absl::StrCat(aggregate, " = ", claimed)));
      }
    }
  }

  std::string GroupName(const Discrepancy& discrepancy) const {
    std::vector<std::string> parts;
    for (const auto& value : discrepancy.group_key().values()) {
      if (std::ssize(parts) == message_.group_by_size()) break;
      parts.push_back(absl::StrCat(question_.keys[parts.size()].claimed, " = ", CellText(value)));
    }
    return absl::StrJoin(parts, ", ");
  }

  void WriteDiscrepancy(const Discrepancy& discrepancy) {
    v1::QueryDiscrepancy shared;
    CopyAlikeFields(discrepancy, shared);
    shared.set_column(discrepancy.aggregate());
    if (!shared.has_ignored_filter()) shared.set_ignored_filter(message_.where());
    std::string group = Printable(GroupName(discrepancy));
    if (discrepancy.has_claimed_cell()) {
      absl::StrAppend(&group, " (", Printable(discrepancy.claimed_cell()), ")");
    }
    const bool is_wrong_value = discrepancy.reason() == Discrepancy::REASON_VALUE_MISMATCH;
    const bool has_details = is_wrong_value || !discrepancy.likely_causes().empty();
    if (has_details) page_.Gap();
    if (is_wrong_value) {
      page_.Line("wrong", Style::kBad,
                 absl::StrCat(Styled(Style::kStrong, Printable(discrepancy.aggregate())),
                              group.empty() ? "" : " for ", group));
      page_.Figures(shared);
    } else if (discrepancy.reason() == Discrepancy::REASON_MISSING_GROUP) {
      page_.Line("missing", Style::kBad, group + " is in the table but not claimed");
    } else if (discrepancy.reason() == Discrepancy::REASON_DUPLICATE_GROUP) {
      page_.Line("duplicate", Style::kBad, group + " is claimed more than once");
    } else {
      page_.Line("unexpected", Style::kBad,
                 group + (message_.has_where() ? " is claimed but has no matching row"
                                               : " is claimed but not in the table"));
    }
    page_.Causes(shared);
    if (has_details) page_.Gap();
  }

  std::string Verdict() const {
    const int64_t wrong = reply_.discrepancy_count();
    if (question_.is_grouped()) {
      if (!reply_.valid()) return Counted(wrong, "discrepancy.", "discrepancies.");
      return message_.partial() ? "Every claimed group holds." : "The claimed table holds.";
    }
    const int64_t claims = message_.claims_size();
    if (claims == 1) return reply_.valid() ? "The claim holds." : "The claim is wrong.";
    if (reply_.valid()) {
      return claims == 2 ? "Both claims hold." : absl::StrCat("All ", claims, " claims hold.");
    }
    return absl::StrCat(wrong, " of ", claims, " claims ", wrong == 1 ? "is" : "are", " wrong.");
  }

  const v1::AuditQuestion& message_;
  const audit::Question& question_;
  const v1::AuditTableResponse& reply_;
  Page page_;
};

}  // namespace

absl::StatusOr<std::string> Report(const v1::AuditQuestion& question,
                                   const v1::AuditTableResponse& reply) {
  TC_ASSIGN_OR_RETURN(const audit::Question parsed, audit::Question::Parse(question));
  return Writer(question, parsed, reply).Write();
}

}  // namespace tablecheck::cli
