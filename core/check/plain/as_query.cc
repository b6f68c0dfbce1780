#include "core/check/plain/as_query.h"

#include <algorithm>
#include <numeric>

#include "core/check/ask/check.h"
#include "core/sql/syntax/parser.h"
#include "core/tables/file_source.h"

namespace tablecheck::audit {
namespace {

using Discrepancy = v1::AuditDiscrepancy;

absl::StatusOr<std::vector<std::string>> ColumnsOf(const Question& question,
                                                   const query::Inputs& inputs,
                                                   const Resources& resources) {
  if (!question.is_grouped()) return std::vector<std::string>();
  Job job(resources);
  Notes unused;
  TC_ASSIGN_OR_RETURN(const auto source,
                      query::FileSource::Open(inputs.files().tables.begin()->second,
                                              question.column_names, Role::kTable, job, unused));
  return source->column_names();
}

absl::StatusOr<query::Question> AsQuery(const Question& question,
                                        const std::vector<std::string>& columns) {
  query::Question lowered{question};
  lowered.column_names = question.column_names;
  lowered.quoted_null_words = question.quoted_null_words;
  lowered.is_audit = true;
  lowered.partial = question.partial;
  TC_ASSIGN_OR_RETURN(
      lowered.tree,
      Parser(R"(SELECT count(*) FROM "table")", Parser::Input::kQuery).ParseStatement());
  Select& select = lowered.tree.select;
  select.where = question.filter;
  std::vector<size_t>& set = select.grouping_sets.emplace_back();
  for (const auto& [value, text, claimed] : question.keys) {
    const bool is_name = std::ranges::any_of(
        columns, [&](const std::string& column) { return NamesAreAlike(column, text); });
    set.push_back(select.group_by.size());
    select.group_by.push_back(
        is_name ? Expression{.kind = Expression::Kind::kColumn, .text = text, .place = value.place}
                : value);
    select.items.insert(
        select.items.end() - 1,
        {select.group_by.back(), lowered.keys.emplace_back(is_name ? text : claimed)});
  }
  for (const auto& [value, spelling, claimed] : question.aggregates) {
    select.items.insert(select.items.end() - 1,
                        {value, question.is_grouped() ? claimed : spelling});
    if (!question.is_grouped()) lowered.values.push_back(claimed);
  }
  return lowered;
}

Discrepancy AsAudited(const v1::QueryDiscrepancy& found, const Question& question,
                      const query::AuditFacts& facts) {
  Discrepancy discrepancy;
  CopyAlikeFields(found, discrepancy);
  if (question.filter && found.ignored_filter() == question.filter->place.Excerpt()) {
    discrepancy.clear_ignored_filter();
  }
  const google::protobuf::ListValue& row = found.has_key() ? found.key() : found.row();
  for (int i = 0; i < std::ssize(question.keys); ++i) {
    *discrepancy.mutable_group_key()->add_values() = row.values(i);
  }
  if (found.reason() == v1::QueryDiscrepancy::REASON_MISSING_ROW) {
    discrepancy.set_reason(Discrepancy::REASON_MISSING_GROUP);
  } else if (found.reason() == v1::QueryDiscrepancy::REASON_UNEXPECTED_ROW) {
    const bool is_repeated = std::ranges::count(facts.repeated_keys, found.claimed_row()) > 0;
    discrepancy.set_reason(is_repeated ? Discrepancy::REASON_DUPLICATE_GROUP
                                       : Discrepancy::REASON_UNEXPECTED_GROUP);
  } else {
    discrepancy.set_reason(Discrepancy::REASON_VALUE_MISMATCH);
    const auto named =
        std::ranges::find(question.aggregates, found.column(), &Question::Item::claimed);
    discrepancy.set_aggregate(question.is_grouped() && named != question.aggregates.end()
                                  ? named->spelling
                                  : found.column());
  }
  return discrepancy;
}

}  // namespace

absl::StatusOr<v1::AuditTableResponse> AuditAsQuery(const Question& question,
                                                    const query::Inputs& inputs,
                                                    const Resources& resources) {
  if (inputs.files().tables.empty()) {
    return Refusal(kMissingField, "", "there is no table to check");
  }
  if (question.is_grouped() == inputs.files().claim.empty()) {
    return !question.is_grouped()
               ? Refusal(kInvalidValue, "", "a claimed table needs columns to group by")
               : Refusal(kMissingField, "", "a grouped question needs a claimed table");
  }
  TC_ASSIGN_OR_RETURN(const std::vector<std::string> columns,
                      ColumnsOf(question, inputs, resources));
  TC_ASSIGN_OR_RETURN(const query::Question lowered, AsQuery(question, columns));
  query::AuditFacts facts;
  const auto checked = query::Check(lowered, inputs, resources, &facts);
  if (!checked.ok()) return AsAuditRefusal(checked.status());
  const v1::CheckQueryResponse& found = *checked;
  v1::AuditTableResponse reply;
  CopyAlikeFields(found, reply);
  reply.set_rows_matched(facts.rows_matched);
  if (!question.aggregates.empty()) {
    reply.set_cells_checked(found.cells_checked() / found.columns_size() *
                            std::ssize(question.aggregates));
  }
  for (const v1::QueryDiscrepancy& each : found.discrepancies()) {
    *reply.add_discrepancies() = AsAudited(each, question, facts);
  }
  return reply;
}

}  // namespace tablecheck::audit
