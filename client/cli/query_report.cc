#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/advice.h"
#include "client/cli/page.h"
#include "client/cli/report.h"
#include "core/base/text.h"
#include "core/wire/json_writer.h"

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

std::string PlaceOf(const v1::QueryDiscrepancy& wrong) {
  return wrong.has_claimed_cell() ? Printable(wrong.claimed_cell())
                                  : absl::StrCat("row ", wrong.claimed_row());
}

void WriteHeading(const v1::QueryDiscrepancy& wrong, const v1::CheckQueryResponse& reply,
                  Page& page) {
  const std::string column = Styled(Style::kStrong, Printable(wrong.column()));
  const std::string row = Described(reply.columns(), wrong.row());
  const std::string place = PlaceOf(wrong);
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

// Neither side of a diff is the right one, and its summary has the causes of its cells.
void WriteDifference(const v1::QueryDiscrepancy& wrong, const v1::CheckQueryResponse& reply,
                     Page& page) {
  const std::string one = Printable(reply.summary().result_name());
  const std::string other = Printable(reply.summary().claim_name());
  const std::string row = Described(reply.columns(), wrong.row());
  const std::string place = absl::StrCat(" (", PlaceOf(wrong), ")");
  const std::string column = Styled(Style::kStrong, Printable(wrong.column()));
  const auto shown = [&](bool has_it, const std::string& text) {
    if (!has_it) return std::string("null");
    return Printable(wrong.has_computed_decimal() ? text : JsonString(text));
  };
  switch (wrong.reason()) {
    case v1::QueryDiscrepancy::REASON_VALUE_MISMATCH:
      return page.Line(
          "changed", Style::kBad,
          absl::StrCat(column,
                       wrong.has_key() ? " for " + Described(reply.key_columns(), wrong.key()) : "",
                       ": ",
                       wrong.has_computed_decimal() ? shown(true, wrong.computed_decimal())
                                                    : shown(wrong.has_computed(), wrong.computed()),
                       " in ", one, ", ", shown(wrong.has_claimed(), wrong.claimed()), " in ",
                       other, place));
    case v1::QueryDiscrepancy::REASON_MISSING_ROW:
      return page.Line("only in", Style::kBad, absl::StrCat(one, ": ", row));
    case v1::QueryDiscrepancy::REASON_UNEXPECTED_ROW:
      return page.Line("only in", Style::kBad, absl::StrCat(other, place, ": ", row));
    case v1::QueryDiscrepancy::REASON_COLUMN_MISMATCH:
      return page.Line("only in", Style::kBad,
                       absl::StrCat(wrong.has_computed() ? one : other, ": column ", column));
    default:
      return WriteHeading(wrong, reply, page);
  }
}

}  // namespace

absl::StatusOr<std::string> Report(const v1::QueryQuestion& question,
                                   const v1::CheckQueryResponse& reply) {
  const bool is_diff = question.same_columns() && reply.has_summary();
  Page page(is_diff ? 8 : 12, question, reply);
  for (const std::string& line : reply.summary().lines()) page.Paragraph(Printable(line));
  page.Gap();
  for (int i = 0; i < reply.discrepancies_size(); ++i) {
    const v1::QueryDiscrepancy& wrong = reply.discrepancies(i);
    const bool is_wrong_cell = wrong.reason() == v1::QueryDiscrepancy::REASON_VALUE_MISMATCH;
    // A cause that a run of them share is given once, at its end.
    const bool ends_run =
        i + 1 == reply.discrepancies_size() || wrong.has_power_of_ten() ||
        !std::ranges::equal(wrong.likely_causes(), reply.discrepancies(i + 1).likely_causes()) ||
        wrong.column() != reply.discrepancies(i + 1).column();
    if (is_diff) {
      WriteDifference(wrong, reply, page);
      if (ends_run && !is_wrong_cell) page.Causes(wrong);
      continue;
    }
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
