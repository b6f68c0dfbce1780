// Binds one SELECT. Its expressions are first bound on the rows of its FROM, and if there turn out
// to be groups, are then moved onto those.
#include <algorithm>
#include <ranges>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/names.h"
#include "core/base/text.h"
#include "core/sql/binder/aggregates.h"
#include "core/sql/binder/binder.h"
#include "core/sql/binder/grouping.h"
#include "core/sql/terms/conversions.h"
#include "re2/re2.h"

namespace tablecheck {
namespace {

using Kind = Node::Kind;

// As PostgreSQL names a column that has no AS; "" if it has no name of its own.
std::string NameOf(const Expression& value) {
  using enum Expression::Kind;
  if (value.kind >= kCast && value.kind <= kCaseOf) {
    const std::string inner =
        NameOf(value.kind < kCase ? value.arguments[0] : value.arguments.back());
    return inner.empty() ? value.text : inner;
  }
  if (value.kind == kSubquery && value.query->kind == Query::Kind::kSelect) {
    const SelectItem& item = value.query->select.items[0];
    return item.alias.value_or(NameOf(item.value));
  }
  if (value.kind == kExists) return "exists";
  return value.kind == kColumn || (value.kind == kCall && absl::ascii_isalpha(value.text[0]) &&
                                   !value.text.ends_with("like"))
             ? value.text
             : "";
}

bool HasAggregate(const Dialect& dialect, const Expression& value) {
  return (value.kind == Expression::Kind::kCall &&
          (value.clauses->window || IsAggregate(dialect, value))) ||
         std::ranges::any_of(value.arguments,
                             [&](const Expression& each) { return HasAggregate(dialect, each); });
}

}  // namespace

class SelectBinder {
 public:
  SelectBinder(Binder& binder, const Query& query, Block& block)
      : binder_(binder),
        binding_(binder.binding_),
        terms_(binder.terms_),
        nodes_(binder.nodes_),
        query_(query),
        select_(query.select),
        block_(block) {}

  absl::StatusOr<Relation> Bind() && {
    TC_RETURN_IF_ERROR(BindFromAndWhere());
    TC_RETURN_IF_ERROR(ListOutputs());
    Node* const groups = nodes_.Add({Kind::kAggregate, {nullptr}});
    Node* top = groups;
    Grouping grouping(
        binding_, groups,
        select_.group_by.empty() && !select_.groups_by_all ? Item() : binder_.NewItem(top));
    TC_RETURN_IF_ERROR(BindKeys(grouping));
    block_.grouping = &grouping;
    block_.is_in_having = true;
    TC_ASSIGN_OR_RETURN(having_, select_.having ? binder_.BindCondition(*select_.having, block_)
                                                : terms_.Boolean(true));
    if (select_.having && binding_.Varies(Variation::Kind::kFilterIgnored, select_.having->place)) {
      having_ = terms_.Boolean(true);
    }
    block_.is_in_having = false;
    block_.select = &select_;
    TC_RETURN_IF_ERROR(BindOutputsAndOrder());
    block_.grouping = nullptr;
    if (!select_.grouping_sets.empty() || select_.having || !groups->definitions.empty() ||
        !groups->keys.empty()) {
      TC_RETURN_IF_ERROR(Group(grouping, top));
    }
    TC_RETURN_IF_ERROR(CheckSeries());
    Binder::Attach(block_, {&having_, 1}, result_.node);
    result_.node = nodes_.Filter(result_.node, ConjunctsOf(having_));
    std::vector<Term> values;
    ForEachValue([&](Term value) { values.push_back(value); });
    Binder::Attach(block_, values, result_.node);
    result_.node = nodes_.Filter(result_.node, ConjunctsOf(qualify_));
    TC_RETURN_IF_ERROR(KeepDistinct());
    return std::move(result_);
  }

 private:
  absl::Status BindFromAndWhere() {
    Relation from{nodes_.OneRow()};
    if (select_.from) {
      TC_ASSIGN_OR_RETURN(from, binder_.BindFrom(*select_.from, block_.outer, block_.outer));
    }
    if (select_.grouping_sets.size() > 1) binder_.Materialize(from);
    block_.columns = std::move(from.columns);
    result_.node = from.node;
    for (const Block* level = block_.outer; level != nullptr; level = level->outer) {
      if (level->guard != nullptr) {
        result_.node = nodes_.Filter(result_.node, ConjunctsOf(level->guard));
      }
    }
    for (const SelectItem& item : select_.items) {
      if (item.alias) block_.aliases.push_back({*item.alias, &item.value});
    }
    block_.alias_count = block_.aliases.size();
    return select_.where ? binder_.BindWhere(*select_.where, block_, result_.node)
                         : absl::OkStatus();
  }

  absl::StatusOr<std::vector<NamedColumn>> ColumnsOf(const SelectItem& star) const {
    const Expression& value = star.value;
    std::vector<NamedColumn> columns = ColumnsOfStar(block_.columns, value.table);
    if (!value.text.empty()) {
      const RE2 pattern(value.text, RE2::Quiet);
      if (!pattern.ok()) return value.place.Refuse(kSyntaxError, "this is no regular expression");
      std::erase_if(columns, [&](const NamedColumn& column) {
        return !RE2::PartialMatch(column.name, pattern);
      });
    }
    for (const Expression& name : star.excluded) {
      const auto is_named = [&](const NamedColumn& column) {
        return NamesAreAlike(column.name, name.text) &&
               (name.table.empty() || NamesAreAlike(column.table, name.table));
      };
      if (std::erase_if(columns, is_named) == 0) return UnknownColumn(columns, name);
    }
    if (!columns.empty()) return columns;
    return value.place.Refuse(kUnknownTable,
                              "there is no table or no column for this to stand for");
  }

  absl::Status ListStar(const SelectItem& star, size_t alias_count) {
    TC_ASSIGN_OR_RETURN(const std::vector<NamedColumn> columns, ColumnsOf(star));
    const size_t start = outputs_.size();
    for (const NamedColumn& column : columns) {
      TC_ASSIGN_OR_RETURN(const Term term, column.Resolve(binding_));
      result_.columns.push_back({column.name, term});
      outputs_.emplace_back();
    }
    for (const SelectItem& other : star.replaced) {
      const Expression name{.text = other.alias.value(), .place = other.value.place};
      TC_ASSIGN_OR_RETURN(const NamedColumn* column, FindColumn(columns, name));
      if (column == nullptr) return UnknownColumn(columns, name);
      const size_t position = start + (column - columns.data());
      result_.columns[position].term = nullptr;
      outputs_[position] = {&other.value, alias_count};
    }
    return absl::OkStatus();
  }

  absl::Status ListOutputs() {
    for (size_t alias_count = 0; const SelectItem& item : select_.items) {
      if (item.value.kind == Expression::Kind::kStar) {
        TC_RETURN_IF_ERROR(ListStar(item, alias_count));
        continue;
      }
      const std::string name = item.alias.value_or(NameOf(item.value));
      result_.columns.push_back({name.empty() ? "?column?" : name});
      outputs_.push_back({&item.value, alias_count});
      if (item.alias && binding_.dialect->has_lateral_aliases) ++alias_count;
    }
    if (result_.columns.size() <= kMaxOutputs) return absl::OkStatus();
    return query_.place.Refuse(kLimitExceeded,
                               absl::StrCat("a SELECT may have at most ", kMaxOutputs, " columns"));
  }

  Bound Output(size_t i) {
    Term& term = result_.columns[i].term;
    if (term == nullptr) {
      block_.alias_count = outputs_[i].alias_count;
      TC_ASSIGN_OR_RETURN(term, binder_.Bind(*outputs_[i].value, block_));
      block_.alias_count = block_.aliases.size();
      if (term->type == Type::kBoolean && binding_.dialect->has_dynamic_types) {
        term = As(binding_, term, Type::kNumber);
      }
    }
    return term;
  }

  // An item of ORDER BY or GROUP BY may be an output's position or name.
  Bound BindItem(const Expression& item, bool prefers_outputs) {
    TC_ASSIGN_OR_RETURN(const std::optional<size_t> position,
                        Binder::PositionIn(item, result_.columns.size()));
    if (position) return Output(*position);
    if (item.kind != Expression::Kind::kColumn || !item.table.empty() ||
        (!prefers_outputs &&
         FindColumn(block_.columns, item).value_or(block_.columns.data()) != nullptr)) {
      return binder_.Bind(item, block_);
    }
    const bool has_exact = std::ranges::count(result_.columns, item.text, &NamedColumn::name) > 0;
    Term found = nullptr;
    for (size_t i = 0; i < result_.columns.size(); ++i) {
      const std::string& name = result_.columns[i].name;
      if (has_exact ? name != item.text : !NamesAreAlike(name, item.text)) continue;
      TC_ASSIGN_OR_RETURN(const Term term, Output(i));
      if (found != nullptr && found != term) {
        return item.place.Refuse(kAmbiguousInput, "the query has two columns of this name");
      }
      found = term;
    }
    return found != nullptr ? found : binder_.Bind(item, block_);
  }

  // Whether the number in `sets` is that of one of the grouping sets for which `test` is true.
  Term IsSetWhere(Term sets, absl::FunctionRef<bool(const std::vector<size_t>&)> test) {
    std::vector<Term> tests;
    for (int64_t i = 0; const std::vector<size_t>& set : select_.grouping_sets) {
      if (test(set)) tests.push_back(terms_.Compare(sets, kEqual, terms_.Whole(i)));
      ++i;
    }
    return terms_.Or(tests);
  }

  Node* RepeatForEachSet(Node* rows, Term sets) {
    return nodes_.Add(
        {Kind::kSeries, {rows}, {}, {{sets, terms_.Whole(std::ssize(select_.grouping_sets))}}});
  }

  // For ROLLUP each row is repeated once for each set of keys, with nulls for the others.
  absl::Status BindKeys(Grouping& grouping) {
    std::vector<Term> keys;
    for (const Expression& item : select_.group_by) {
      TC_ASSIGN_OR_RETURN(keys.emplace_back(), BindItem(item, /*prefers_outputs=*/false));
    }
    for (size_t i = 0; select_.groups_by_all && i < outputs_.size(); ++i) {
      if (outputs_[i].value != nullptr && HasAggregate(*binding_.dialect, *outputs_[i].value)) {
        continue;
      }
      TC_ASSIGN_OR_RETURN(const Term key, Output(i));
      if (!key->columns.empty()) keys.push_back(key);
    }
    Binder::Attach(block_, keys, result_.node);
    const bool has_sets = select_.grouping_sets.size() > 1;
    const Term sets = terms_.Column(*terms_.Whole(0));
    if (has_sets) {
      result_.node = RepeatForEachSet(result_.node, sets);
      group_set_ = grouping.AddKey(sets);
      set_ = terms_.Column(*sets);
    }
    for (const Term key : keys) {
      if (grouping.totals.contains(key)) continue;
      const auto lacks_key = [&](const std::vector<size_t>& set) {
        return std::ranges::none_of(set, [&](size_t i) { return keys[i] == key; });
      };
      if (has_sets && key->columns.empty()) {
        return query_.place.Unsupported("a fixed value as a key of ROLLUP");
      }
      const Term is_total =
          has_sets
              ? totals_.emplace_back(terms_.Column({Type::kBoolean}), IsSetWhere(set_, lacks_key))
                    .column
              : nullptr;
      const Term value = As(binding_, key, key->type);
      const Term column = grouping.AddKey(
          has_sets ? terms_.OnlyWhere(terms_.Not(IsSetWhere(sets, lacks_key)), value) : value,
          is_total, /*is_named=*/true);
      grouping.totals[key] = has_sets ? is_total : terms_.Boolean(false);
      if (!key->columns.empty()) grouped_[key] = column;
    }
    return absl::OkStatus();
  }

  absl::Status BindOutputsAndOrder() {
    for (size_t i = 0; i < result_.columns.size(); ++i) TC_RETURN_IF_ERROR(Output(i).status());
    for (const OrderItem& item : query_.order) {
      const Direction direction = binder_.DirectionOf(item);
      if (item.value.kind == Expression::Kind::kStar) {
        for (const NamedColumn& column : result_.columns) {
          result_.order.push_back({column.term, direction});
        }
        continue;
      }
      TC_ASSIGN_OR_RETURN(const Term value, BindItem(item.value, /*prefers_outputs=*/true));
      result_.order.push_back({value, direction});
    }
    qualify_ = terms_.Boolean(true);
    if (select_.qualify &&
        !binding_.Varies(Variation::Kind::kFilterIgnored, select_.qualify->place)) {
      TC_ASSIGN_OR_RETURN(qualify_, binder_.BindCondition(*select_.qualify, block_));
    }
    for (const Expression& item : select_.distinct_on) {
      TC_ASSIGN_OR_RETURN(distinct_on_.emplace_back(), BindItem(item, /*prefers_outputs=*/true));
    }
    return absl::OkStatus();
  }

  void ForEachValue(absl::FunctionRef<void(Term&)> visit) {
    for (NamedColumn& column : result_.columns) visit(column.term);
    for (SortTerm& item : result_.order) visit(item.value);
    for (Term& value : distinct_on_) visit(value);
    visit(qualify_);
  }

  // The rows of a group from which a column that is no key is taken.
  Term RowsForBareColumns(const Grouping& grouping) {
    if (!binding_.dialect->columns_follow_extremes || grouping.extremes.size() != 1) {
      return terms_.Boolean(true);
    }
    const TermSet columns = OutputSetOf(*result_.node);
    TermMap keys = grouped_;
    bool has_any = terms_.Replace(having_, keys)->Uses(columns);
    ForEachValue([&](Term value) { has_any |= terms_.Replace(value, keys)->Uses(columns); });
    if (!has_any) return terms_.Boolean(true);
    const auto [values, is_greatest] = *grouping.extremes.begin();
    Windowing group(binding_, nodes_, block_.pending, grouping.partition());
    return terms_.Same(values, is_greatest ? group.Greatest(values) : group.Least(values));
  }

  // Lets each of the input's columns that is no key stand for its one value among those rows.
  void AllowSingleValues(Grouping& grouping, Term among, TermMap& replacements,
                         std::string_view advice) {
    for (Term column : OutputsOf(*grouping.node()->inputs[0])) {
      if (column->type == Type::kFloat) column = AsDialectHasIt(binding_, column);
      if (replacements.contains(column)) continue;
      const std::string what = column->name.empty() ? "a value" : "column " + Quote(column->name);
      terms_.place = query_.place;
      replacements[column] = grouping.OnlyValue(
          column, among,
          Refusal(kUndefinedResult, "",
                  absl::StrCat(what, " differs between the rows that are merged; ", advice)));
    }
  }

  absl::Status Group(Grouping& grouping, Node* top) {
    Node& groups = *grouping.node();
    const Term among = RowsForBareColumns(grouping);
    std::vector<Term> inputs = {among};
    groups.ForEachTerm([&](Term value) { inputs.push_back(value); });
    Binder::Attach(block_, inputs, result_.node);
    groups.inputs[0] = std::exchange(result_.node, top);
    const size_t key_count = grouped_.size();
    for (size_t i = 0; i < result_.columns.size(); ++i) {
      if (grouped_.contains(result_.columns[i].term)) result_.key_columns.push_back(i);
    }
    if (result_.key_columns.size() < key_count) result_.key_columns.clear();
    AllowSingleValues(grouping, among, grouped_, "group by it, or put it in an aggregate");
    ForEachValue([&](Term& value) { value = terms_.Replace(value, grouped_); });
    having_ = terms_.Replace(having_, grouped_);
    for (Node* pending : block_.pending) ReplaceTerms(*pending, terms_, grouped_);
    grouping.NestIfAsked(nodes_);
    result_.node = nodes_.Filter(result_.node, grouping.checks);
    if (set_ == nullptr) return absl::OkStatus();
    // The grand total has a row even if the table has none.
    const Term seed = terms_.Column(*set_);
    Node* const seeds = nodes_.Filter(RepeatForEachSet(nodes_.OneRow(), seed),
                                      {IsSetWhere(seed, &std::vector<size_t>::empty)});
    result_.node = nodes_.Add(
        {Kind::kFullJoin, {result_.node, seeds}, {terms_.Compare(group_set_, kEqual, seed)}});
    result_.node = nodes_.Compute(
        nodes_.Compute(result_.node, {{set_, terms_.Coalesce({group_set_, seed})}}), totals_);
    return absl::OkStatus();
  }

  absl::Status CheckSeries() const {
    const auto count = [&](Kind kind) {
      return std::ranges::count(block_.pending, kind, &Node::kind);
    };
    if (count(Kind::kSeries) == 0 || count(Kind::kSeries) + count(Kind::kWindow) == 1) {
      return absl::OkStatus();
    }
    return query_.place.Unsupported("generate_series beside another, or beside a window function,");
  }

  absl::Status KeepDistinct() {
    if (select_.is_distinct && !binding_.Varies(Variation::Kind::kRowsCountedTwice, query_.place)) {
      Node* const groups = result_.node = nodes_.Add({Kind::kAggregate, {result_.node}});
      Grouping rows(binding_, groups, binder_.NewItem(result_.node));
      TermMap keys;
      for (NamedColumn& column : result_.columns) {
        const Term key = rows.AddKey(As(binding_, column.term, column.term->type));
        if (!column.term->columns.empty()) column.term = keys[column.term] = key;
      }
      if (!result_.order.empty()) {
        AllowSingleValues(rows, terms_.Boolean(true), keys,
                          "with DISTINCT, order by what is selected");
      }
      for (SortTerm& item : result_.order) item.value = terms_.Replace(item.value, keys);
    }
    for (SortTerm& item : result_.order) {
      TC_ASSIGN_OR_RETURN(item.value, AsSortKey(binding_, item.value));
    }
    if (distinct_on_.empty()) return absl::OkStatus();
    result_.node = nodes_.Add({.kind = Kind::kLimit,
                               .inputs = {result_.node},
                               .order = result_.order,
                               .cut = {0, 1},
                               .place = select_.distinct_on[0].place,
                               .chooses = true});
    for (const Term value : distinct_on_) {
      result_.node->keys.push_back({nullptr, AsDistinguished(binding_, value)});
    }
    return absl::OkStatus();
  }

  struct Written {
    const Expression* value = nullptr;  // Null for a column of a star.
    size_t alias_count = 0;             // That it may use.
  };

  static constexpr size_t kMaxOutputs = 1664;

  Binder& binder_;
  Binding& binding_;
  Terms& terms_;
  Nodes& nodes_;
  const Query& query_;
  const Select& select_;
  Block& block_;
  Relation result_;
  std::vector<Written> outputs_;
  std::vector<Term> distinct_on_;
  Term having_ = nullptr;
  Term qualify_ = nullptr;
  TermMap grouped_;  // From a value of the rows to that of their group.
  // For ROLLUP: the number of a group's set, the same for the seeds too, and the keys' is_total.
  Term group_set_ = nullptr;
  Term set_ = nullptr;
  std::vector<Definition> totals_;
};

absl::StatusOr<Relation> Binder::BindSelect(const Query& query, Block* outer) {
  return SelectBinder(*this, query, blocks_.emplace_back(outer)).Bind();
}

}  // namespace tablecheck
