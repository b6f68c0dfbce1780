#include "core/report/arithmetic/inference.h"

#include <algorithm>
#include <deque>
#include <map>

namespace tablecheck::report {
namespace {

class Inference {
 public:
  Inference(const Network& network, Account& account)
      : network_(network), account_(account), findings_(account.findings), best_(network.shown) {
    for (FigureId id = 0; id < findings_.size(); ++id) {
      if (const Value& right = findings_[id].right) {
        best_[id] = {right->ToRational(), right->ToRational()};
      }
    }
  }

  void Run() && {
    for (const Relation& relation : network_.rules.relations) queue_.push_back(&relation);
    Follow();
    for (FigureId id = 0; id < findings_.size(); ++id) BlameCrossing(id);
    Follow();
    // What nothing bears out is blamed first, and a subtotal before the totals that it spoils.
    const auto is_doubted = [&](FigureId id) { return IsContradicted(id) && !IsBorneOut(id); };
    for (const int round : {0, 1, 2}) {
      for (const Relation& relation : network_.rules.relations) {
        if (!IsOpen(relation.target) || !relation.is_binding ||
            (round < 2 && IsBorneOut(relation.target)) ||
            (round < 1 && std::ranges::any_of(relation.inputs, is_doubted))) {
          continue;
        }
        BlameTarget(relation);
        Follow();
      }
    }
    for (const Relation& relation : network_.rules.relations) MarkConsistent(relation);
    for (const auto& [rule, figures] : decided_) {
      const int block = account_.AddBlock(network_.rules.words[rule]);
      for (const FigureId id : figures) findings_[id].block = block;
    }
  }

 private:
  bool IsOpen(FigureId id) const {
    return !findings_[id].is_claimed && findings_[id].status == kUnchecked;
  }
  bool IsKnown(FigureId id) const { return findings_[id].is_from_tables; }
  bool HasWrongInput(const Relation& relation) const {
    return std::ranges::any_of(relation.inputs,
                               [&](FigureId id) { return findings_[id].status == kWrong; });
  }
  std::optional<Span> BestOf(const Relation& relation) const {
    return relation.Evaluate([&](FigureId id) { return best_[id]; });
  }
  // Even with the mistakes that are known put right.
  bool Fails(const Relation& relation) const {
    if (!HasWrongInput(relation) && findings_[relation.target].status != kWrong) {
      return !network_.Holds(relation) && BestOf(relation).has_value();
    }
    const std::optional<Span> value = BestOf(relation);
    return value && !value->Meets(best_[relation.target]);
  }
  bool IsContradicted(FigureId id) const {
    return IsOpen(id) && std::ranges::any_of(network_.giving[id], [&](const Relation* each) {
             return each->is_binding && Fails(*each);
           });
  }
  bool IsBorneOut(FigureId id) const {
    return std::ranges::any_of(network_.using_it[id], [&](const Relation* each) {
      return each->kind == Relation::Kind::kRatio && network_.Holds(*each);
    });
  }
  bool Shows(FigureId id, const Rational& exact) const {
    const Figure& figure = account_.report.figures[id];
    return figure.number.Holds(Fraction::Of(exact), figure.ClosenessWith(std::nullopt));
  }

  void Decide(FigureId id, Status status, const Span& value, bool is_from_tables, size_t rule) {
    findings_[id] = {
        .status = status, .right = Fraction::Of(value.middle()), .is_from_tables = is_from_tables};
    best_[id] = value;
    decided_[rule].push_back(id);
    for (const auto* relations : {&network_.using_it[id], &network_.giving[id]}) {
      queue_.insert(queue_.end(), relations->begin(), relations->end());
    }
  }

  // What a total leaves for one of its parts.
  Span RestFor(FigureId part, const Relation& total) const {
    const Span others =
        total.Evaluate([&](FigureId id) { return id == part ? Span() : best_[id]; }).value();
    return {best_[total.target].low - others.high, best_[total.target].high - others.low};
  }

  void Follow() {
    const auto is_known = std::bind_front(&Inference::IsKnown, this);
    for (; !queue_.empty(); queue_.pop_front()) {
      Work::PollSometimes();
      const Relation& relation = *queue_.front();
      const FigureId target = relation.target;
      const auto unknown = std::ranges::find_if_not(relation.inputs, is_known);
      const bool is_exact = unknown == relation.inputs.end();
      if (IsOpen(target) && (is_exact || HasWrongInput(relation))) {
        const std::optional<Span> value = BestOf(relation);
        if (value && is_exact && Shows(target, value->low) && !IsContradicted(target)) {
          Decide(target, kTraced, *value, /*is_from_tables=*/true, relation.rule);
        } else if (value && relation.is_binding && (is_exact || network_.Holds(relation)) &&
                   Fails(relation)) {
          Decide(target, kWrong, *value, is_exact, relation.rule);
        }
      } else if (relation.kind == Relation::Kind::kTotal && findings_[target].passes() &&
                 IsKnown(target) && !is_exact && IsOpen(*unknown) &&
                 std::all_of(unknown + 1, relation.inputs.end(), is_known)) {
        const Span rest = RestFor(*unknown, relation);
        const auto rule = network_.rules.remainders.find({relation.rule, *unknown});
        if (rule != network_.rules.remainders.end() && Shows(*unknown, rest.low)) {
          Decide(*unknown, kTraced, rest, /*is_from_tables=*/true, rule->second);
        }
      }
    }
  }

  // Where a row and a column both miss their totals by as much, the figure that they share is
  // wrong.
  void BlameCrossing(FigureId id) {
    if (!IsOpen(id)) return;
    std::vector<std::pair<const Relation*, Span>> needs;
    std::optional<std::pair<const Relation*, Span>> blamed;
    for (const auto* relations : {&network_.giving[id], &network_.using_it[id]}) {
      for (const Relation* relation : *relations) {
        if (relation->kind != Relation::Kind::kTotal) continue;
        if (network_.Holds(*relation) && relation->inputs.size() > 1) return;
        if (network_.Holds(*relation) || HasWrongInput(*relation) ||
            findings_[relation->target].status == kWrong) {
          continue;
        }
        const Span value =
            relation->target == id ? BestOf(*relation).value() : RestFor(id, *relation);
        for (const auto& [other, needed] : needs) {
          if (!needed.Meets(value) || (!other->is_binding && !relation->is_binding)) continue;
          if (id != other->target && id != relation->target && other->target == relation->target) {
            continue;
          }
          blamed = {other, {std::max(needed.low, value.low), std::min(needed.high, value.high)}};
        }
        needs.emplace_back(relation, value);
      }
    }
    if (blamed) Decide(id, kWrong, blamed->second, /*is_from_tables=*/false, blamed->first->rule);
  }

  // Of a relation whose target is borne out: the input that is not, and that misses a total too.
  bool BlameInput(const Relation& relation) {
    for (const FigureId id : relation.inputs) {
      if (!IsOpen(id) || IsBorneOut(id)) continue;
      for (const Relation* own : network_.giving[id]) {
        if (!Fails(*own) || std::ranges::count(own->inputs, relation.target) == 0) continue;
        Decide(id, kWrong, BestOf(*own).value(), /*is_from_tables=*/false, own->rule);
        return true;
      }
    }
    return false;
  }

  void BlameTarget(const Relation& relation) {
    const FigureId id = relation.target;
    if (!IsOpen(id) || !relation.is_binding || !Fails(relation)) return;
    if (IsBorneOut(id) && BlameInput(relation)) return;
    const bool agrees_elsewhere =
        std::ranges::any_of(network_.giving[id], [&](const Relation* other) {
          return other->kind == Relation::Kind::kTotal && other->inputs.size() > 1 &&
                 !Fails(*other);
        });
    // A formula is the figure's own account of itself, whatever else it agrees with.
    const bool has_formula = !account_.report.PassageOf(id).formula.text.empty();
    if (!agrees_elsewhere || has_formula) {
      return Decide(id, kWrong, BestOf(relation).value(), /*is_from_tables=*/false, relation.rule);
    }
    findings_[id].reason = "it agrees with one total and not with another, so a part may be wrong";
    findings_[id].is_claimed = account_.has_open_contradiction = true;
  }

  void MarkConsistent(const Relation& relation) {
    const FigureId target = relation.target;
    const bool is_total = relation.kind == Relation::Kind::kTotal;
    if (!network_.Holds(relation)) {
      if (is_total && IsOpen(target) && !HasWrongInput(relation) &&
          findings_[target].reason.empty() &&
          std::ranges::none_of(network_.giving[target],
                               [&](const Relation* each) { return network_.Holds(*each); })) {
        findings_[target].reason = "it is not the sum of its parts, and may be no sum";
      }
      return;
    }
    if (findings_[target].status == kWrong || HasWrongInput(relation)) return;
    account_.has_checked_total |= is_total;
    if (IsOpen(target)) {
      findings_[target].status = kConsistent;
      decided_[relation.rule].push_back(target);
    }
    for (const FigureId id : relation.inputs) {
      // A formula agrees with its inputs whatever they are.
      if (IsOpen(id) && relation.kind != Relation::Kind::kFormula && network_.giving[id].empty()) {
        findings_[id].status = kConsistent;
      }
    }
  }

  const Network& network_;
  Account& account_;
  std::vector<Finding>& findings_;
  std::vector<Span> best_;  // For each figure: its right value if that is known, or what it shows.
  std::deque<const Relation*> queue_;
  std::map<size_t, std::vector<FigureId>> decided_;  // By each rule.
};

}  // namespace

Network::Network(const Report& report, const Rules& its_rules)
    : rules(its_rules), giving(report.figures.size()), using_it(report.figures.size()) {
  for (const Figure& figure : report.figures) {
    shown.push_back(figure.is_plain() ? Span::Of(figure) : Span());
  }
  for (const Relation& relation : rules.relations) {
    const std::optional<Span> value = relation.Evaluate([&](FigureId id) { return shown[id]; });
    holds.push_back(value && value->Meets(shown[relation.target]));
    if (!value) continue;
    giving[relation.target].push_back(&relation);
    for (const FigureId id : relation.inputs) using_it[id].push_back(&relation);
  }
}

void Infer(const Network& network, Account& account) { Inference(network, account).Run(); }

}  // namespace tablecheck::report
