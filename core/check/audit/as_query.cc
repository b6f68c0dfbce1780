#include "core/check/audit/as_query.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "core/sql/syntax/parser.h"
#include "core/tables/file_source.h"

namespace tablecheck::audit {
namespace {

using Discrepancy = v1::AuditDiscrepancy;

// Two things in an audit's text depend on its table, which is opened only for those.
class Lowering {
 public:
  Lowering(const Question& question, Inputs& inputs)
      : question_(question), inputs_(inputs), job_(Work::resources()) {}

  // Text that could be an expression, such as "Price (USD)", is a name if the table has it.
  absl::StatusOr<SelectItem> KeyOf(const Question::Item& key) {
    if (key.value.kind == Expression::Kind::kColumn && key.value.text == key.claimed) {
      return SelectItem{key.value, key.claimed};
    }
    TC_ASSIGN_OR_RETURN(const std::optional<size_t> column, FindInTable(key.spelling));
    if (!column) return SelectItem{key.value, key.claimed};
    return SelectItem{
        {.kind = Expression::Kind::kColumn, .text = key.spelling, .place = key.value.place},
        key.spelling};
  }

  // Typed text under a bare min or max is cast, if that is claimed as a number.
  absl::StatusOr<Expression> ValueOf(const Question::Item& item) {
    const Expression* const name = BareColumnUnder(item.value);
    if (name == nullptr || (item.value.text != "min" && item.value.text != "max") ||
        !IsColumnar(inputs_.files().tables.at(kTableName)[0].format)) {
      return item.value;
    }
    TC_ASSIGN_OR_RETURN(const std::optional<size_t> column, FindInTable(name->text));
    if (!column || table_->TraitsOf(*column).value_or(Traits()).type != Type::kText) {
      return item.value;
    }
    TC_ASSIGN_OR_RETURN(const bool is_number, IsClaimedAsNumber(item));
    Expression value = item.value;
    if (is_number) value.arguments[0] = {Expression::Kind::kCast, "numeric", {*name}, name->place};
    return value;
  }

 private:
  static std::optional<size_t> Find(const FileSource& source, std::string_view name) {
    const std::vector<std::string>& names = source.column_names();
    auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      found =
          std::ranges::find_if(names, [&](const auto& each) { return NamesAreAlike(each, name); });
    }
    return found != names.end() ? std::optional(found - names.begin()) : std::nullopt;
  }

  absl::StatusOr<std::optional<size_t>> FindInTable(std::string_view name) {
    if (table_ == nullptr) {
      if (inputs_.needs_second_pass()) TC_RETURN_IF_ERROR(inputs_.Drain());
      TC_ASSIGN_OR_RETURN(
          table_,
          FileSource::Open(inputs_.files().tables.at(kTableName),
                           {.hints = question_.column_names, .lists_all = false}, job_, unused_));
    }
    return Find(*table_, name);
  }

  absl::StatusOr<bool> IsClaimedAsNumber(const Question::Item& item) {
    if (!question_.is_grouped()) {
      return !item.is_quoted && Classify(item.claimed) != CellClass::kCode &&
             ClaimedNumber::Read(Cell::Text(item.claimed), question_.reading.spelling.numbers).ok();
    }
    TC_RETURN_IF_ERROR(inputs_.Drain());
    TC_ASSIGN_OR_RETURN(
        const auto claim,
        FileSource::Open(inputs_.files().claim, {{item.claimed}, Role::kClaimed}, job_, unused_));
    const std::optional<size_t> column = Find(*claim, item.claimed);
    if (!column) return false;
    TC_ASSIGN_OR_RETURN(const Traits traits, claim->TraitsOf(*column));
    if (traits.origins.empty()) return traits.type == Type::kNumber;
    TC_RETURN_IF_ERROR(claim->CompleteSurvey(*column));
    return claim->SurveyOf(*column).type() == Type::kNumber;
  }

  const Question& question_;
  Inputs& inputs_;
  Job job_;
  Notes unused_;
  std::unique_ptr<FileSource> table_;
};

Discrepancy AsAudited(const v1::QueryDiscrepancy& found, const query::Finding& finding,
                      const Question& question) {
  Discrepancy discrepancy;
  CopyAlikeFields(found, discrepancy);
  if (question.filter && found.ignored_filter() == question.filter->place.Excerpt()) {
    discrepancy.clear_ignored_filter();
  }
  const google::protobuf::ListValue& row = found.has_key() ? found.key() : found.row();
  for (int i = 0; i < std::min<int64_t>(std::ssize(question.keys), row.values_size()); ++i) {
    *discrepancy.mutable_group_key()->add_values() = row.values(i);
  }
  if (found.reason() == v1::QueryDiscrepancy::REASON_MISSING_ROW) {
    discrepancy.set_reason(Discrepancy::REASON_MISSING_GROUP);
  } else if (found.reason() == v1::QueryDiscrepancy::REASON_UNEXPECTED_ROW) {
    discrepancy.set_reason(finding.repeats_key ? Discrepancy::REASON_DUPLICATE_GROUP
                                               : Discrepancy::REASON_UNEXPECTED_GROUP);
  } else {
    discrepancy.set_reason(Discrepancy::REASON_VALUE_MISMATCH);
    const size_t column = finding.position;
    const size_t width = question.keys.size();
    discrepancy.set_aggregate(column >= width ? question.aggregates[column - width].spelling
                                              : found.column());
    if (absl::EqualsIgnoreCase(found.claimed(), "null")) discrepancy.clear_claimed();
  }
  return discrepancy;
}

}  // namespace

absl::StatusOr<query::Question> AsQuery(const Question& question, Inputs& inputs) {
  if (inputs.files().tables.empty()) {
    return Refusal(kMissingField, "", "there is no table to check");
  }
  query::Question lowered{question};
  lowered.column_names = question.column_names;
  lowered.table_names = {kTableName};

  lowered.partial = question.partial;
  lowered.counts_rows = true;
  lowered.values_field = "claims";
  TC_ASSIGN_OR_RETURN(
      lowered.tree,
      Parser(R"(SELECT count(*) FROM "table")", Parser::Input::kQuery).ParseStatement());
  Select& select = lowered.tree.select;
  select.where = question.filter;
  std::vector<size_t>& set = select.grouping_sets.emplace_back();
  Lowering lowering(question, inputs);
  for (const Question::Item& key : question.keys) {
    TC_ASSIGN_OR_RETURN(const SelectItem item, lowering.KeyOf(key));
    set.push_back(select.group_by.size());
    select.group_by.push_back(item.value);
    select.items.insert(select.items.end() - 1, item);
    lowered.keys.push_back(item.alias.value());
  }
  for (const Question::Item& item : question.aggregates) {
    TC_ASSIGN_OR_RETURN(const Expression value, lowering.ValueOf(item));
    select.items.insert(select.items.end() - 1,
                        {value, question.is_grouped() ? item.claimed : item.spelling});
    if (!question.is_grouped()) lowered.values.push_back(item.claimed);
  }
  return lowered;
}

v1::AuditTableResponse AsAudited(const Question& question, const query::Verdict& verdict) {
  const v1::CheckQueryResponse& found = verdict.reply;
  v1::AuditTableResponse reply;
  CopyAlikeFields(found, reply);
  reply.set_rows_matched(verdict.rows_matched);
  if (!question.aggregates.empty() && found.columns_size() > 0) {
    reply.set_cells_checked(found.cells_checked() / found.columns_size() *
                            (found.columns_size() - std::ssize(question.keys)));
  }
  for (int i = 0; const query::Finding& finding : verdict.findings) {
    *reply.add_discrepancies() = AsAudited(found.discrepancies(i++), finding, question);
  }
  return reply;
}

}  // namespace tablecheck::audit
