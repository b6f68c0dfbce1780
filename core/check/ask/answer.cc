#include "core/check/ask/answer.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/sql/binder/binder.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck::query {

absl::StatusOr<Source*> Answerer::Find(std::string_view name) {
  const auto& tables = inputs_.tables;
  std::vector<std::string> found;
  for (const auto& [each, files] : tables) {
    if (tables.contains(std::string(name)) ? each == name : NamesAreAlike(each, name)) {
      found.push_back(each);
    }
  }
  if (found.size() > 1) {
    return Refusal(kAmbiguousInput, "",
                   absl::StrCat("table ", Quote(name), " could be ", Quote(found[0]), " or ",
                                Quote(found[1])));
  }
  if (found.empty()) {
    const auto quote = [](std::string* out, const auto& table) { *out += Quote(table.first); };
    return Refusal(kUnknownTable, "",
                   absl::StrCat("there is no table ", Quote(name),
                                tables.empty() ? ", and none was given" : "; those given are ",
                                absl::StrJoin(tables, ", ", quote)));
  }
  if (!sources_.contains(found[0])) {
    TC_ASSIGN_OR_RETURN(auto source, FileSource::Open(tables.at(found[0]), question_.column_names,
                                                      Role::kTable, job_, notes_));
    sources_[found[0]] = std::move(source);
  }
  return sources_[found[0]].get();
}

absl::StatusOr<Answer> Answerer::Run(const std::optional<Variation>& variation) {
  Reading reading = question_.reading;
  Binding binding{reading, &surveyor_, question_.now, variation, question_.exchange};
  const Variation in_utc{Variation::Kind::kTimeZoneIgnored};
  if (variation == in_utc) {
    TC_ASSIGN_OR_RETURN(reading.zone, Zone::Named("UTC"));
  }
  Nodes nodes;
  Binder binder(binding, nodes, std::bind_front(&Answerer::Find, this));
  const absl::StatusOr<Relation> relation = binder.BindQuery(question_.tree);
  if (!relation.ok()) {
    const bool is_in_sql = !question_.is_audit &&
                           DetailOf(relation.status()).starts_with("line ") &&
                           PathOf(relation.status()).empty();
    return is_in_sql ? Within("", relation.status(), kQuestion.Member("sql").ToPointer())
                     : relation.status();
  }
  if (binding.terms.HasAny(Type::kTimestamp) || binding.terms.HasAny(Type::kInstant)) {
    binding.Varies(in_utc.kind);
  }

  std::vector<Term> values;
  for (const NamedColumn& column : relation->columns) {
    values.push_back(HasCells(column.term->type) ? AsCells(binding, column.term) : column.term);
  }
  for (const NamedColumn& column : relation->columns) {
    if (column.term->is_total != nullptr) values.push_back(column.term->is_total);
  }
  Node& root = *nodes.Add({.kind = Node::Kind::kLimit,
                           .inputs = {relation->node},
                           .order = relation->order,
                           .cut = relation->cut});
  TC_RETURN_IF_ERROR(PlanQuery(root, values, binding.terms, nodes, question_.rewrites));
  Runner runner(binding, job_);
  Answer answer{.key_columns = relation->key_columns, .offers = binding.offers};
  TC_ASSIGN_OR_RETURN(answer.result, runner.RunQuery(root, values, relation->columns.size()));

  const std::vector<Vector> vectors = std::move(answer.result.rows.columns);
  size_t next_total = relation->columns.size();
  for (const NamedColumn& named : relation->columns) {
    Answer::Column column{named.name, vectors[answer.columns.size()]};
    if (named.term->is_total != nullptr) column.is_total = vectors[next_total++].Get<uint8_t>();
    column.spelling = named.term->SpellingOr();
    for (const Origin& origin : named.term->origins) {
      column.is_from_csv |= origin.table->has_csv();
    }
    answer.columns.push_back(std::move(column));
  }
  answer.notes = binding.notes.all();
  answer.date_orders = binding.date_orders;
  answer.has_decimal_commas = std::ranges::any_of(
      sources_, [](const auto& source) { return source.second->has_decimal_commas(); });
  if (!binding.open_choices.all().empty()) {
    answer.open_choice = binding.open_choices.all().begin()->first;
  }
  answer.may_repeat_summed_rows = std::ranges::any_of(
      binding.summed_items, [&](int item) { return runner.MayHaveRepeated(item); });
  return answer;
}

int64_t Answerer::rows_read() const {
  int64_t count = 0;
  for (const auto& [name, source] : sources_) count += source->row_count();
  return count;
}

NullWords Answerer::null_words() const {
  NullWords words = 0;
  for (const auto& [name, source] : sources_) words |= source->null_words();
  return words;
}

int64_t Answerer::rows_scanned() const {
  int64_t count = 0;
  for (const auto& [name, source] : sources_) count += source->rows_scanned();
  return count;
}

}  // namespace tablecheck::query
