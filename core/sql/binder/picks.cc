// The part of AggregateBinder for aggregates that go by an order of rows. Where rows tie they are
// taken as they come, and any other claim is refused as an open choice.
#include "absl/strings/str_cat.h"
#include "core/engine/functions/logic.h"
#include "core/sql/binder/aggregates.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck {

Term AggregateBinder::Chosen(Term values, Term sign, std::string_view why) {
  const std::string note = absl::StrCat("At ", call_.place.Describe(), ", ", why, ".");
  Scalar chosen{*values,
                Scalar::Kind::kCall,
                note,
                {values, sign},
                [note, &choices = binding_.open_choices](Arguments both) {
                  if (AnyTrue(both[1])) choices.Add(note);
                  return both[0];
                }};
  chosen.keeps_nulls = false;
  return terms_.Make(std::move(chosen));
}

Bound AggregateBinder::Pick(Totals& totals, std::string_view name) {
  if (!takes_partitions_) {
    return call_.place.Unsupported(call_.text + " over a window with an order or a frame");
  }
  const std::optional<OrderItem>& within = call_.clauses->within_group;
  Term values = arguments_[0];
  if (within) {
    TC_ASSIGN_OR_RETURN(values, AsSurveyed(binding_, values));
  }
  Term counts = IsOneOf(name, "first last") ? keeps_ : terms_.Not(terms_.IsNull(values));
  TC_ASSIGN_OR_RETURN(std::vector<SortTerm> order, BindOrder(call_.clauses->order));
  if (name == "mode") {
    std::vector<Term> alike = totals.partition();
    alike.push_back(AsDistinguished(binding_, values));
    order = {{Windowing(binding_, binder_.nodes_, block_.pending, alike).CountOver({}, values),
              {.is_descending = true}}};
  } else if (name.starts_with("arg_")) {
    TC_ASSIGN_OR_RETURN(const Term key, AsSortKey(binding_, arguments_[1]));
    counts = terms_.And({counts, terms_.Not(terms_.IsNull(key))});
    order = {{key, {.is_descending = name == "arg_max"}}};
  }
  Windowing sorted = Sorted(totals, order);
  const Term row = terms_.OnlyWhere(counts, terms_.Boolean(true));
  const auto is_at = [&](const WindowFrame& frame, Term place) {
    return terms_.And({counts, terms_.Compare(sorted.CountOver(frame, row), kEqual, place)});
  };
  const bool is_last = name == "last";
  const Term ties =
      is_at({.end = 0},
            sorted.CountOver(is_last ? WindowFrame() : WindowFrame{.start = 0, .end = 0}, row));
  const Term is_picked = within ? ties
                                : is_at({.counts_rows = true, .end = 0},
                                        is_last ? sorted.CountOver({}, row) : terms_.Whole(1));
  const Term candidates = terms_.OnlyWhere(is_picked, values);
  return Chosen(
      within && within->is_descending ? totals.Greatest(candidates) : totals.Least(candidates),
      totals.Differ(AsDistinguished(binding_, values), ties),
      "rows that differ tie, and SQL allows any of them");
}

Bound AggregateBinder::Joined(Totals& totals, Term values, bool is_distinct) {
  const Term separator =
      arguments_.size() > 1 ? As(binding_, arguments_[1], Type::kText) : terms_.Text(",");
  if (!separator->is_constant() || separator->is_null()) {
    return call_.place.Unsupported("a separator that is not fixed text");
  }
  if (is_distinct) values = OncePer(totals, AsDistinguished(binding_, values), values);
  TC_ASSIGN_OR_RETURN(const Term parts,
                      binding_.Expand("a || b", {separator, AsEngineText(binding_, values)}));
  Term all = nullptr;
  if (window_ != nullptr) {
    all = window_->Call(WindowFunction::kJoined, window_->frame, parts, {Type::kText});
  } else {
    TC_ASSIGN_OR_RETURN(const std::vector<SortTerm> order, BindOrder(call_.clauses->order));
    Windowing sorted = Sorted(totals, order);
    sorted.frame = {.start = 0, .end = 0};
    const Term differ = terms_.Not(terms_.Same(sorted.Least(parts), sorted.Greatest(parts)));
    const Term is_first = terms_.Compare(sorted.RowNumber(), kEqual, terms_.Whole(1));
    all =
        Chosen(totals.Least(terms_.OnlyWhere(
                   is_first, sorted.Call(WindowFunction::kJoined, {}, parts, {Type::kText}))),
               totals.Greatest(differ),
               "texts that differ tie in the order, and SQL allows any; give the call an ORDER BY");
  }
  return binding_.Expand("substr(a, length(b) + 1)", {all, separator});
}

}  // namespace tablecheck
