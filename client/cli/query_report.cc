#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/advice.h"
#include "client/cli/page.h"
#include "client/cli/report.h"
#include "core/base/text.h"

namespace tablecheck::cli {
namespace {

std::string Described(const google::protobuf::RepeatedPtrField<std::string>& names,
                      const google::protobuf::ListValue& cells) {
  std::vector<std::string> parts;
  for (int i = 0; i < std::min(names.size(), cells.values_size()); ++i) {
    parts.push_back(absl::StrCat(names[i], " = ", CellText(cells.values(i))));
  }
  return Printable(absl::StrJoin(parts, ", "));
}

void WriteHeading(const v1::QueryDiscrepancy& wrong, const v1::CheckQueryResponse& reply,
                  Page& page) {
  const std::string column = Styled(Style::kStrong, Printable(wrong.column()));
  const std::string row = Described(reply.columns(), wrong.row());
  const std::string place = wrong.has_claimed_cell() ? Printable(wrong.claimed_cell())
                                                     : absl::StrCat("row ", wrong.claimed_row());
  switch (wrong.reason()) {
    case v1::QueryDiscrepancy::REASON_VALUE_MISMATCH:
      if (wrong.has_key()) {
        return page.Line("wrong", Style::kBad,
                         absl::StrCat(column, " for ", Described(reply.key_columns(), wrong.key()),
                                      " (", place, ")"));
      }
      return page.Line("wrong", Style::kBad,
                       reply.result_rows() == 1 && !wrong.has_claimed_cell()
                           ? column
                           : absl::StrCat(column, " in ", place));
    case v1::QueryDiscrepancy::REASON_MISSING_ROW:
      return page.Line("missing", Style::kBad, row);
    case v1::QueryDiscrepancy::REASON_ORDER_MISMATCH:
      return page.Line("misplaced", Style::kBad,
                       absl::StrCat(row, " (", place, ") is out of order"));
    case v1::QueryDiscrepancy::REASON_COLUMN_MISMATCH:
      return page.Line(wrong.has_computed() ? "missing" : "unexpected", Style::kBad,
                       "column " + column);
    default:
      return page.Line("unexpected", Style::kBad, absl::StrCat(row, " (", place, ")"));
  }
}

}  // namespace

absl::StatusOr<std::string> Report(const v1::QueryQuestion& question,
                                   const v1::CheckQueryResponse& reply) {
  Page page(12, question, reply);
  for (int i = 0; i < reply.discrepancies_size(); ++i) {
    const v1::QueryDiscrepancy& wrong = reply.discrepancies(i);
    const bool is_wrong_cell = wrong.reason() == v1::QueryDiscrepancy::REASON_VALUE_MISMATCH;
    // A cause that a run of them share is given once, at its end.
    const bool ends_run =
        i + 1 == reply.discrepancies_size() || wrong.has_power_of_ten() ||
        !std::ranges::equal(wrong.likely_causes(), reply.discrepancies(i + 1).likely_causes()) ||
        wrong.column() != reply.discrepancies(i + 1).column();
    if (is_wrong_cell) page.Gap();
    WriteHeading(wrong, reply, page);
    if (is_wrong_cell) page.Figures(wrong);
    if (ends_run) page.Causes(wrong);
    if (is_wrong_cell || (ends_run && !wrong.likely_causes().empty())) page.Gap();
  }
  std::string verdict = question.same_columns() ? "The tables are the same." : "The claim holds.";
  if (!reply.valid()) {
    verdict = Counted(reply.discrepancy_count(), "discrepancy.", "discrepancies.");
  }
  return std::move(page).Finish(
      reply.discrepancy_count() - reply.discrepancies_size(), verdict,
      question.same_columns() ? ""
                              : Counted(reply.result_rows(), "in the result, ", "in the result, "));
}

}  // namespace tablecheck::cli
