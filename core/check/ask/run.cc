#include "core/check/ask/run.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/names.h"
#include "core/check/parts/refusals.h"
#include "core/check/parts/stored_result.h"
#include "core/engine/functions/logic.h"
#include "core/engine/numbers.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck::query {
namespace {

const Variation kInUtc{Variation::Kind::kTimeZoneIgnored};

Reading InUtc(Reading reading) {
  reading.zone = Zone::Named("UTC").value_or(Zone());
  return reading;
}

}  // namespace

absl::StatusOr<Vector> Witness::Has(const Vector& cells) const {
  TC_ASSIGN_OR_RETURN(const Vector is_among, values->Has(cells));
  return has_null ? Or({{is_among, IsNull(cells)}}) : is_among;
}

absl::Status Witness::Add(const Vector& cells, uint32_t row) {
  has_null |= cells.is_null(row);
  return cells.is_null(row) ? absl::OkStatus() : values->Add(cells.Slice(row, 1));
}

// A term's label does not tell the zone or the letters that it was made for.
Run::Run(const Question& question, TableCatalog& tables, Job& job,
         const std::optional<Variation>& variation, const Run* like)
    : question_(question),
      tables_(tables),
      job_(job),
      in_utc_(variation == kInUtc ? InUtc(question.reading) : Reading()),
      terms_(like != nullptr && variation && variation->is_mistake() && variation != kInUtc
                 ? like->terms_
                 : std::make_shared<Terms>()),
      binding_{variation == kInUtc ? in_utc_ : question.reading,
               *terms_,
               question.now,
               variation,
               variation && variation->kind == Variation::Kind::kOtherDialect
                   ? Dialect::Named(variation->detail)
                   : question.dialect,
               question.method},
      runner_(binding_, job) {}

absl::StatusOr<const Query*> Run::TreeToBind() {
  if (question_.ignored_columns.empty() || !question_.is_plain_diff()) return &question_.tree;
  TC_ASSIGN_OR_RETURN(const Source* table,
                      tables_.Find("", question_.tree.select.from.value().name));
  narrowed_tree_ = question_.tree;
  SelectItem& star = narrowed_tree_.select.items[0];
  const std::vector<std::string>& names = table->column_names();
  for (size_t i = 0; i < names.size(); ++i) {
    const auto is_alike = [&](const std::string& each) { return NamesAreAlike(each, names[i]); };
    if (!question_.Ignores(names[i])) {
      read_positions_.push_back(i);
    } else if (std::ranges::none_of(unread_columns_, is_alike)) {
      unread_columns_.push_back(names[i]);
      star.excluded.push_back({.text = names[i], .place = star.value.place});
    }
  }
  if (!read_positions_.empty() || names.empty()) return &narrowed_tree_;
  return Refusal(kInvalidValue, kQuestion.Member("ignore").ToPointer(),
                 "no column is left to check");
}

absl::Status Run::Bind(std::span<const Witness> witnesses) {
  TC_ASSIGN_OR_RETURN(const Query* tree, TreeToBind());
  Binder binder(binding_, nodes_, std::bind_front(&TableCatalog::Find, &tables_));
  TC_ASSIGN_OR_RETURN(relation_, binder.BindQuery(*tree));
  if (!binding_.variation && (terms_->HasAny(Type::kTimestamp) || terms_->HasAny(Type::kInstant))) {
    binding_.Varies(kInUtc);
  }
  for (const NamedColumn& column : relation_.columns) {
    values_.push_back(HasCells(column.term->type) ? AsCells(binding_, column.term) : column.term);
    if (IsUntyped(column.term)) ColumnTypes::Watch(*column.term);
  }
  for (const NamedColumn& column : relation_.columns) {
    if (column.term->is_total != nullptr) values_.push_back(column.term->is_total);
  }
  std::vector<Term> tests;
  for (const Witness& witness : witnesses) {
    Scalar test{{Type::kBoolean},
                Scalar::Kind::kCall,
                absl::StrCat("witness ", witness.column),
                {values_[witness.column]},
                [witness](Arguments cells) { return witness.Has(cells[0]); }};
    test.keeps_nulls = false;
    tests.push_back(terms_->Make(std::move(test)));
  }
  root_ = nodes_.Add({.kind = Node::Kind::kLimit,
                      .inputs = {nodes_.Filter(relation_.node, tests)},
                      .order = relation_.order,
                      .cut = relation_.cut,
                      .place = relation_.place});
  return PlanQuery(
      *root_, values_, *terms_, nodes_,
      std::max(question_.rewrites, question_.method.is_lazy ? Rewrites::kLazy : Rewrites::kAll));
}

absl::StatusOr<Column> Run::Describe(size_t position, const Vector& values) {
  const NamedColumn& named = relation_.columns[position];
  Column column{.name = named.name,
                .written = values,
                .spelling = named.term->SpellingOr(),
                .position = read_positions_.empty() ? position : read_positions_[position],
                .is_constant = named.term->is_constant(),
                .is_key = named.term->is_key,
                .currency = named.term->currency};
  if (IsUntyped(named.term)) {
    const bool is_mistake = binding_.variation && binding_.variation->is_mistake();
    TC_ASSIGN_OR_RETURN(column.survey, is_mistake ? ColumnTypes::SurveyOf(*named.term)
                                                  : ColumnTypes::CompleteSurveyOf(*named.term));
  } else {
    column.places = named.term->places;
    column.are_truths = named.term->are_truths;
    column.text_kind = named.term->text_kind;
  }
  for (const Origin& origin : named.term->origins) {
    column.empty_text = std::max(column.empty_text, origin.table->EmptyTextIn(origin.column));
  }
  const std::vector<SelectItem>& items = question_.tree.select.items;
  const auto is_star = [](const SelectItem& item) {
    return item.value.kind == Expression::Kind::kStar;
  };
  if (position < items.size() && std::ranges::none_of(items, is_star)) {
    column.expression = &items[position].value;
  }
  return column;
}

absl::StatusOr<std::vector<Vector>> Run::Compute(Answer& answer) {
  const size_t width = relation_.columns.size();
  if (!question_.is_on_disk || binding_.variation) {
    TC_ASSIGN_OR_RETURN(answer.result, runner_.RunQuery(*root_, values_, width));
    return std::move(answer.result.rows.columns);
  }
  if (values_.size() > width) return CannotSplit("the result has rows of totals");
  TC_ASSIGN_OR_RETURN(answer.stored, StoreResult(*root_, values_, runner_, *terms_, job_));
  answer.result.count = answer.stored->row_count();
  return answer.stored->NoRows().columns;
}

absl::StatusOr<Answer> Run::Execute() {
  Answer answer{.key_columns = relation_.key_columns, .unread_columns = unread_columns_};
  const size_t width = relation_.columns.size();
  TC_ASSIGN_OR_RETURN(const std::vector<Vector> vectors, Compute(answer));
  for (size_t i = 0, next_total = width; i < width; ++i) {
    TC_ASSIGN_OR_RETURN(answer.columns.emplace_back(), Describe(i, vectors[i]));
    if (relation_.columns[i].term->is_total == nullptr) continue;
    answer.columns[i].is_total = vectors[next_total++].Get<uint8_t>();
  }
  if (question_.counts_rows) {
    const auto add = [&](const Vector& some) {
      const Vector counts = Rescaled(some, 0);
      for (const int64_t count : counts.Get<int64_t>()) answer.rows_matched += count;
    };
    add(answer.columns.back().written);
    if (answer.stored) TC_RETURN_IF_ERROR(answer.stored->ForEachBatchOf(width - 1, add));
    answer.columns.pop_back();
  }
  answer.date_orders = binding_.date_orders;
  answer.has_decimal_commas = tables_.Any(&FileSource::has_decimal_commas);
  return answer;
}

absl::Status Run::CheckHasOneResult() const {
  const std::set<Note>& choices = binding_.open_choices.all();
  if (choices.empty()) return absl::OkStatus();
  return Refusal(kOpenChoice, "",
                 "the claim is not the result that was found here, but it may be right. " +
                     choices.begin()->text);
}

bool Run::is_constant() const {
  const Select& select = question_.tree.select;
  const bool has_one_row = select.is_distinct || relation_.cut.count == 1;
  return question_.tree.kind == Query::Kind::kSelect && !select.where && !select.having &&
         has_one_row && std::ranges::all_of(values_, &Scalar::is_constant);
}

bool Run::may_repeat_summed_rows() const {
  return std::ranges::any_of(binding_.summed_items,
                             [&](int item) { return runner_.MayHaveRepeated(item); });
}

}  // namespace tablecheck::query
