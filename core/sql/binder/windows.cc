// The part of AggregateBinder for calls with OVER.
#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/names.h"
#include "core/base/text.h"
#include "core/sql/binder/aggregates.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck {

bool IsWindowFunction(std::string_view name) {
  return IsOneOf(
      name,
      "row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value");
}

// With what it takes from one of the first `known_count` of the WINDOW clause.
absl::StatusOr<WindowClause> AggregateBinder::Completed(const WindowClause& window,
                                                        size_t known_count) const {
  if (window.base.empty()) return window;
  for (size_t i = 0; i < known_count; ++i) {
    const auto& [name, named] = block_.select->windows[i];
    if (!NamesAreAlike(name, window.base)) continue;
    TC_ASSIGN_OR_RETURN(WindowClause whole, Completed(named, i));
    if (!window.partition.empty() ||
        (!window.order.empty() && (!whole.order.empty() || whole.frame)) ||
        (window.frame && whole.frame)) {
      return call_.place.Refuse(
          kSyntaxError, absl::StrCat("this would replace a part of the window ", Quote(name)));
    }
    if (!window.order.empty()) whole.order = window.order;
    if (window.frame) {
      whole.frame = window.frame;
      whole.offsets = window.offsets;
    }
    return whole;
  }
  return call_.place.Refuse(kSyntaxError, "there is no window " + Quote(window.base));
}

Bound AggregateBinder::BindEdge(const RangeOffset& offset, Term key, bool is_descending) {
  TC_ASSIGN_OR_RETURN(Term size, binder_.Bind(offset.size, block_));
  if (size->is_literal) {
    size = As(binding_, size, IsMoment(key->type) ? Type::kInterval : Type::kNumber);
  }
  const bool is_fixed = size->is_constant() && !size->is_null() &&
                        (size->type == Type::kNumber || size->type == Type::kInterval);
  if (!is_fixed || NumberAt(AsGroupKey(binding_, size)->constant, 0) < Fraction()) {
    return offset.size.place.Refuse(kInvalidValue,
                                    "expected a fixed number or interval that is not negative");
  }
  // It has only nulls, which all tie.
  if (key->type == Type::kUntyped) return nullptr;
  if (key->type != Type::kNumber && !IsMoment(key->type)) {
    return call_.place.Unsupported(
        absl::StrCat("a RANGE with an offset, over ", PluralOf(key->type), ","));
  }
  return binding_.Expand(offset.is_preceding != is_descending ? "a - b" : "a + b", {key, size});
}

Bound AggregateBinder::BindWindow() {
  const std::string& name = call_.text;
  const CallClauses& clauses = *call_.clauses;
  if (block_.select == nullptr) {
    return call_.place.Refuse(
        kSyntaxError,
        "a window function can only be in SELECT, QUALIFY or ORDER BY, and in no other");
  }
  if (!IsWindowFunction(name) && entry_ == nullptr) {
    return call_.place.Unsupported("the window function " + Quote(name));
  }
  if (clauses.is_distinct || !clauses.order.empty() || (clauses.filter && IsWindowFunction(name))) {
    return call_.place.Unsupported("this form of call, with OVER,");
  }
  TC_ASSIGN_OR_RETURN(const WindowClause clause,
                      Completed(*clauses.window, block_.select->windows.size()));

  const Select* const select = std::exchange(block_.select, nullptr);
  TC_ASSIGN_OR_RETURN(std::vector<Term> partition, binder_.BindEach(clause.partition, block_));
  for (Term& key : partition) key = AsDistinguished(binding_, key);
  TC_ASSIGN_OR_RETURN(const std::vector<SortTerm> order, BindOrder(clause.order));
  Windowing window(binding_, binder_.nodes_, block_.pending, partition, order);
  window.frame = clause.frame.value_or(WindowFrame{.end = 0});
  window.chooses = true;
  for (const size_t end : {0, 1}) {
    const std::optional<RangeOffset>& offset = clause.offsets[end];
    if (!offset) continue;
    if (order.size() != 1 || order[0].value->label == "spans") {
      return call_.place.Refuse(
          kSyntaxError, "a RANGE with an offset needs one number, date or timestamp to order by");
    }
    TC_ASSIGN_OR_RETURN(window.edges[end],
                        BindEdge(*offset, order[0].value, order[0].direction.is_descending));
  }
  window_ = &window;
  takes_partitions_ = order.empty() && (!window.frame.counts_rows || window.frame.is_whole());
  terms_.place = call_.place;
  Bound result = Term();
  const NumberKind kind =
      IsOneOf(name, "percent_rank cume_dist") ? NumberKind::kFloat : NumberKind::kBigInteger;
  if (entry_ != nullptr) {
    result = Aggregate(window);
  } else if (name.starts_with('l') || name == "first_value") {
    result = Neighbour(window);
  } else {
    TC_ASSIGN_OR_RETURN(const Term numbers, name == "ntile" ? Tile(window) : Rank(window));
    result = binding_.OfKind(numbers, kind);
  }
  block_.select = select;
  return result;
}

Bound AggregateBinder::Rank(Windowing& window) {
  TC_RETURN_IF_ERROR(CheckArgumentCount(0, 0));
  const Term row = terms_.Boolean(true);
  const Term one = terms_.Whole(1);
  if (call_.text == "row_number") return window.RowNumber();
  if (call_.text == "dense_rank") return window.Call(WindowFunction::kDenseRank, {}, row, *one);
  const Term up_to_ties = window.CountOver({.end = 0}, row);
  const Term count = window.CountOver({}, row);
  if (call_.text == "cume_dist") return Over(terms_, up_to_ties, count);
  const Term before = Minus(terms_, up_to_ties, window.CountOver({.start = 0, .end = 0}, row));
  if (call_.text == "rank") return Plus(terms_, before, one);
  return terms_.Choice({terms_.Compare(count, kGreater, one),
                        Over(terms_, before, Minus(terms_, count, one)), terms_.Whole(0)});
}

// The first tiles get one row more than the others.
Bound AggregateBinder::Tile(Windowing& window) {
  TC_RETURN_IF_ERROR(CheckArgumentCount(1, 1));
  TC_ASSIGN_OR_RETURN(const std::optional<int64_t> tile_count,
                      binder_.BindCount(call_.arguments[0], "a count of tiles"));
  if (tile_count.value_or(0) < 1) {
    return call_.place.Refuse(kInvalidValue, "there must be at least one tile");
  }
  const auto quotient = [&](Term dividend, Term divisor) {
    return BindFunction(binding_, "div", {dividend, divisor}).value();
  };
  const Term one = terms_.Whole(1);
  const Term tiles = terms_.Whole(tile_count.value_or(1));
  const Term count = window.CountOver({}, terms_.Boolean(true));
  const Term before = Minus(terms_, window.RowNumber(), one);
  const Term size = quotient(count, tiles);
  const Term large_count = Minus(terms_, count, Times(terms_, size, tiles));
  const Term if_large = quotient(before, Plus(terms_, size, one));
  return Plus(terms_, one,
              terms_.Choice({terms_.Compare(if_large, kLess, large_count), if_large,
                             quotient(Minus(terms_, before, large_count), size)}));
}

Bound AggregateBinder::Neighbour(Windowing& window) {
  const bool is_edge = call_.text.ends_with("_value");
  TC_RETURN_IF_ERROR(CheckArgumentCount(1, is_edge ? 1 : 3));
  TC_ASSIGN_OR_RETURN(std::vector<Term> values, binder_.BindEach(call_.arguments, block_));
  std::optional<int64_t> distance = 1;
  if (values.size() > 1) {
    TC_ASSIGN_OR_RETURN(distance, binder_.BindCount(call_.arguments[1], "an offset"));
    values.erase(values.begin() + 1);
  }
  terms_.place = call_.place;
  if (values.size() > 1 || values[0]->is_literal) TC_RETURN_IF_ERROR(Unify(binding_, values));
  if (is_edge) {
    return window.Call(call_.text == "first_value" ? WindowFunction::kFirst : WindowFunction::kLast,
                       window.frame, values[0], *values[0]);
  }
  if (!distance) return terms_.Null(values[0]->type);
  const int64_t offset =
      std::clamp<int64_t>(call_.text == "lag" ? -*distance : *distance, INT32_MIN, INT32_MAX);
  const WindowFrame there{true, offset, offset};
  Traits traits = *values[0];
  traits.is_neighbour = true;
  const Term found = window.Call(WindowFunction::kFirst, there, values[0], traits);
  if (values.size() == 1) return found;
  return terms_.Choice(
      {terms_.Compare(window.CountOver(there, terms_.Boolean(true)), kEqual, terms_.Whole(0)),
       values[1], found});
}

}  // namespace tablecheck
