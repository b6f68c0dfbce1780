#include "core/report/account/judge.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/check/ask/check.h"
#include "core/check/explain/advice.h"
#include "core/wire/json_mapping.h"

namespace tablecheck::report {
namespace {

using Discrepancy = v1::QueryDiscrepancy;

std::string KeysOfRow(const Discrepancy& missing, int key_count) {
  std::vector<std::string> keys;
  for (int i = 0; i < std::clamp(key_count, 1, missing.row().values_size()); ++i) {
    const google::protobuf::Value& cell = missing.row().values(i);
    keys.push_back(cell.has_string_value() ? Quote(cell.string_value())
                   : cell.has_number_value()
                       ? absl::StrCat(static_cast<int64_t>(cell.number_value()))
                   : cell.has_bool_value() ? (cell.bool_value() ? "true" : "false")
                                           : "null");
  }
  return absl::StrJoin(keys, " and ");
}

std::string MissingRowOf(const v1::CheckQueryResponse& reply) {
  const auto missing = std::ranges::find(reply.discrepancies(), Discrepancy::REASON_MISSING_ROW,
                                         &Discrepancy::reason);
  return missing != reply.discrepancies().end() ? KeysOfRow(*missing, reply.key_columns_size())
                                                : "";
}

// Under "fell 3%", a result of -0.03 may be that fall, or a rise.
bool HasSignTwice(const Figure& figure, const Value& computed, bool holds) {
  return figure.is_size_of_fall && computed && *computed < Fraction() &&
         (holds || figure.number.Holds(-*computed, figure.ClosenessWith(std::nullopt)));
}

void EnterCauses(const Discrepancy& wrong, Finding& finding) {
  for (const int cause : wrong.likely_causes()) {
    // A figure is known to be rounded.
    if (cause == v1::AuditDiscrepancy::CAUSE_ROUNDED) continue;
    finding.causes.push_back(
        EnumWord(*v1::AuditDiscrepancy::Cause_descriptor()->FindValueByNumber(cause)));
    absl::StrAppend(&finding.reason, finding.reason.empty() ? "consistent with " : ", or with ",
                    AdviceFor(cause, wrong, {}).mistake);
  }
}

}  // namespace

std::string Ruling::Objection() const {
  for (const Note& note : verdict.notes) {
    if (!note.warning.empty()) {
      return absl::StrCat("its query has the trap ", note.warning, ". ", note.text);
    }
  }
  const std::string missing = MissingRowOf(verdict.reply);
  if (!missing.empty() && std::ranges::none_of(verdict.cells, [](const auto& cell) {
        return cell.second.has_row && cell.second.computed != Fraction();
      })) {
    return "no label of its table is a key of the result, such as " + missing;
  }
  return "";
}

size_t Ruling::CountHolding() const {
  return std::ranges::count_if(verdict.cells, [](const auto& cell) { return cell.second.holds; });
}

void Ruling::Enter(Status if_holds, int block, Account& account) const {
  account.rows_read = std::max(account.rows_read, verdict.reply.rows_read());
  for (const Note& note : verdict.notes) {
    if (note.warning.empty()) account.notes.Add(note.text);
  }
  for (const FigureId label : claimed.labels) {
    account.report.figures[label].listing = Figure::Listing::kUnlisted;
  }
  const std::string objection = Objection();
  const std::string missing = is_partial ? "" : MissingRowOf(verdict.reply);
  const std::set constants(claimed.constants.begin(), claimed.constants.end());
  std::map<std::pair<size_t, std::string>, FigureId> firsts;  // For each column and cause.
  for (const auto& [id, cell] : verdict.cells) {
    Figure& figure = account.report.figures[id];
    if (figure.listing == Figure::Listing::kIfClaimed) figure.listing = Figure::Listing::kListed;
    Finding finding{.is_claimed = true, .block = block};
    if (constants.contains(id) || std::ranges::count(verdict.reply.warnings(), kNoTableRead) > 0) {
      finding.reason = "its query depends on no table";
    } else if (!objection.empty()) {
      finding.reason = objection;
    } else if (figure.may_be_denied) {
      finding.reason = "its sentence may deny the bound; say it with `at most` or `at least`";
    } else if (HasSignTwice(figure, cell.computed, cell.holds)) {
      finding.reason =
          "its sentence has the sign in words; have the query give the size of the fall";
    } else if (cell.holds && !missing.empty()) {
      finding.reason = absl::StrCat("its table lacks the result's row for ", missing,
                                    "; if that is meant, set `partial`");
    } else {
      finding.status = cell.holds ? if_holds : kWrong;
      finding.right = cell.computed;
      finding.is_from_tables = cell.computed.has_value();
    }
    if (finding.status == kWrong && !cell.computed) {
      finding.reason = cell.has_row ? "its query gives null" : "its query gives no such row";
    } else if (finding.status == kWrong && cell.discrepancy && figure.is_plain() &&
               figure.number.Digits() >= 10) {
      // One digit would fit some cause by chance.
      EnterCauses(verdict.reply.discrepancies(*cell.discrepancy), finding);
      const size_t column = verdict.findings[*cell.discrepancy].position;
      if (!finding.causes.empty()) {
        finding.shares_mistake_of = firsts.try_emplace({column, finding.reason}, id).first->second;
      }
    }
    // Every check of a figure must give it.
    const Finding& earlier = account.findings[id];
    if (!earlier.is_claimed || earlier.passes() || finding.status == kWrong) {
      account.findings[id] = std::move(finding);
    }
  }
}

absl::StatusOr<Ruling> Judge::Rule(const v1::ReportCheck& check, const Part& part,
                                   absl::FunctionRef<void(const Query&)> on_parse) const {
  v1::QueryQuestion message = options_;
  CopyAlikeFields(check, message);
  TC_ASSIGN_OR_RETURN(query::Question question, query::Question::Parse(message));
  TC_RETURN_IF_ERROR(AddViews(views_, question));
  on_parse(question.tree);
  question.closeness.rounding = Rounding::kNearest;
  question.max_discrepancies = 2 * kMaxFigures;
  question.own_options.clear();
  Ruling ruling{.is_partial = check.partial()};
  question.partial = check.partial();
  question.lay_out = [&](const query::Answer& answer) -> absl::StatusOr<query::LaidOutClaim> {
    TC_ASSIGN_OR_RETURN(ruling.claimed,
                        PartClaim::Of(report_, part, answer, question, check.partial()));
    return ruling.claimed.claim;
  };
  Inputs inputs;
  for (const auto& [name, files] : files_.tables) {
    for (TableFile file : files) {
      file.options.reading.zone = question.reading.zone;
      TC_RETURN_IF_ERROR(inputs.Add(name, std::move(file)));
    }
  }
  TC_ASSIGN_OR_RETURN(ruling.verdict, query::Check(question, inputs, Work::resources()));
  if (ruling.verdict.reply.rows_read() == 0 && files_.tables.empty()) {
    ruling.verdict.reply.add_warnings(kNoTableRead);
  }
  return ruling;
}

std::string RefusalAsReason(const absl::Status& status) {
  return DetailOf(
      Reworded(status, [](std::string_view field) { return absl::StrCat("`", field, "`"); }));
}

}  // namespace tablecheck::report
