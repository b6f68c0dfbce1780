// A correlated subquery is run once for all rows, and joined to them.
#include <algorithm>

#include "core/base/error.h"
#include "core/sql/plan/planner.h"

namespace tablecheck {
namespace {

using Kind = Node::Kind;

bool UsesAny(Node& tree, const TermSet& columns) {
  return std::ranges::any_of(FreeColumnsOf(tree),
                             [&](Term column) { return columns.contains(column); });
}

// The usual subquery uses outer columns only in its WHERE, and that can be tested by the join.
class Hoister {
 public:
  explicit Hoister(const TermSet& outer) : outer_(outer) {}

  // Whether the tree has no other use for them.
  bool Find(Node& node) {
    if (node.kind != Kind::kFilter && node.kind != Kind::kInnerJoin) {
      const bool passes_rows =
          node.kind == Kind::kCompute || (node.is_join() && node.kind != Kind::kFullJoin);
      if (!passes_rows) return !UsesAny(node, outer_);
      Node rest = node;
      rest.inputs[0] = nullptr;
      return !UsesAny(rest, outer_) && Find(*node.inputs[0]);
    }
    sites_.push_back(&node);
    if (!std::ranges::all_of(node.inputs, [&](Node* input) { return Find(*input); })) return false;
    std::ranges::copy_if(node.conditions, std::back_inserter(conditions_),
                         [&](Term each) { return each->Uses(outer_); });
    return true;
  }

  const std::vector<Term>& conditions() const { return conditions_; }
  void Remove() {
    for (Node* site : sites_) {
      std::erase_if(site->conditions, [&](Term each) { return each->Uses(outer_); });
    }
  }

 private:
  const TermSet& outer_;
  std::vector<Node*> sites_;
  std::vector<Term> conditions_;
};

bool TryHoisting(Node& join, const TermSet& outer) {
  Hoister hoister(outer);
  if (join.kind == Kind::kAsOfJoin || !hoister.Find(*join.inputs[1])) return false;
  hoister.Remove();
  join.conditions.insert(join.conditions.end(), hoister.conditions().begin(),
                         hoister.conditions().end());
  return true;
}

// A total for each outer row is a total for each key. Where there is no group every aggregate is
// null, and the binder reads a null count as 0.
bool TryGrouping(Node& join, const TermSet& outer, Terms& terms) {
  Node& total = *join.inputs[1];
  if (join.kind != Kind::kInnerJoin || !join.conditions.empty() || total.kind != Kind::kAggregate ||
      !total.keys.empty()) {
    return false;
  }
  Node alone = total;
  alone.inputs[0] = nullptr;
  Hoister hoister(outer);
  if (UsesAny(alone, outer) || !hoister.Find(*total.inputs[0])) return false;
  std::vector<Definition> keys;
  std::vector<Term> conditions;
  for (const Term condition : hoister.conditions()) {
    const auto sides = AsJoinKeys(condition, outer);
    if (!sides) return false;
    const Term key = keys.emplace_back(terms.Column(*sides->second), sides->second).column;
    conditions.push_back(condition->matches_null ? terms.Same(sides->first, key)
                                                 : terms.Compare(sides->first, kEqual, key));
  }
  hoister.Remove();
  total.keys = std::move(keys);
  join.conditions = std::move(conditions);
  join.kind = Kind::kLeftJoin;
  return true;
}

// Any other subquery is run for each distinct row of the outer columns that it uses: its domain.
class Domain {
 public:
  Domain(Node* store, std::vector<Term> outer, Terms& terms, Nodes& nodes)
      : store_(store),
        outer_(std::move(outer)),
        outer_set_(outer_.begin(), outer_.end()),
        terms_(terms),
        nodes_(nodes) {}

  // Makes the tree give its rows for each of the domain's. The result has the domain's columns.
  std::vector<Term> Attach(Node*& tree) {
    Node& node = *tree;
    if (!UsesAny(node, outer_set_)) {
      std::vector<Term> columns;
      tree = nodes_.Add({Kind::kInnerJoin, {Rows(columns), tree}});
      return columns;
    }
    if (node.kind == Kind::kUnion) return AttachToUnion(node);
    std::vector<Term> columns = Attach(node.inputs[0]);
    if (node.kind == Kind::kFullJoin) return AttachToFullJoin(tree, columns);
    // A join's second input now depends on its first, and is dealt with in its turn.
    ReplaceIn(node, columns);
    if (node.kind == Kind::kWindow || node.kind == Kind::kLimit) {
      for (const Term column : columns) node.keys.push_back({nullptr, column});
    }
    if (node.kind != Kind::kAggregate) return columns;
    const bool has_one_row = node.keys.empty();
    for (Term& column : columns) {
      column = node.keys.emplace_back(terms_.Column(*column), column).column;
    }
    if (!has_one_row) return columns;
    std::vector<Term> all;
    Node* const rows = Rows(all);
    tree = nodes_.Add({Kind::kLeftJoin, {rows, tree}, AreSame(all, columns)});
    return all;
  }

  std::vector<Term> AreSame(const std::vector<Term>& one, const std::vector<Term>& other) {
    std::vector<Term> conditions;
    conditions.reserve(one.size());
    for (size_t i = 0; i < one.size(); ++i) conditions.push_back(terms_.Same(one[i], other[i]));
    return conditions;
  }

 private:
  Node* Rows(std::vector<Term>& columns) {
    Node* const reader = nodes_.Add({.kind = Kind::kShared, .store = store_});
    Node* const distinct = nodes_.Add({Kind::kAggregate, {reader}});
    for (const Term column : outer_) {
      const Term copy = reader->definitions.emplace_back(terms_.Column(*column), column).column;
      columns.push_back(distinct->keys.emplace_back(terms_.Column(*column), copy).column);
    }
    return distinct;
  }

  void ReplaceIn(Node& tree, const std::vector<Term>& columns) {
    TermMap replacements;
    for (size_t i = 0; i < outer_.size(); ++i) replacements[outer_[i]] = columns[i];
    ReplaceTerms(tree, terms_, replacements);
  }

  std::vector<Term> AttachToUnion(Node& node) {
    std::vector<Term> columns;
    columns.reserve(outer_.size());
    for (const Term column : outer_) {
      columns.push_back(node.definitions.emplace_back(terms_.Column(*column)).column);
    }
    for (Node*& input : node.inputs) {
      std::vector<Definition> copies;
      for (const Term own : Attach(input)) copies.push_back({columns[copies.size()], own});
      input = nodes_.Compute(input, std::move(copies));
    }
    return columns;
  }

  std::vector<Term> AttachToFullJoin(Node*& tree, std::vector<Term> columns) {
    const std::vector<Term> others = Attach(tree->inputs[1]);
    ReplaceIn(*tree, columns);
    std::ranges::copy(AreSame(columns, others), std::back_inserter(tree->conditions));
    std::vector<Definition> either;
    for (size_t i = 0; i < columns.size(); ++i) {
      columns[i] =
          either.emplace_back(terms_.Column(*columns[i]), terms_.Coalesce({columns[i], others[i]}))
              .column;
    }
    tree = nodes_.Compute(tree, std::move(either));
    return columns;
  }

  Node* store_;
  std::vector<Term> outer_;
  TermSet outer_set_;
  Terms& terms_;
  Nodes& nodes_;
};

}  // namespace

absl::Status Decorrelate(Node& node, Terms& terms, Nodes& nodes, Rewrites rewrites) {
  if (nodes.size() > kMaxPlanNodes) return PlanTooLarge();
  if (node.is_join()) {
    const TermSet free = FreeColumnsOf(*node.inputs[1]);
    const std::vector<Term> outputs =
        free.empty() ? std::vector<Term>() : OutputsOf(*node.inputs[0]);
    const TermSet outer(outputs.begin(), outputs.end());
    if (!free.empty() && (rewrites != Rewrites::kAll ||
                          (!TryHoisting(node, outer) && !TryGrouping(node, outer, terms)))) {
      Node* const store = nodes.Store(node.inputs[0], {});
      TC_RETURN_IF_ERROR(Decorrelate(*store, terms, nodes, rewrites));
      node.inputs[0] = nodes.Add({.kind = Kind::kShared, .store = store});
      std::vector<Term> used;
      for (const Term column : outputs) {
        node.inputs[0]->definitions.push_back({column, column});
        if (free.contains(column)) used.push_back(column);
      }
      Domain domain(store, used, terms, nodes);
      std::ranges::copy(domain.AreSame(used, domain.Attach(node.inputs[1])),
                        std::back_inserter(node.conditions));
    }
  }
  for (Node* input : node.inputs) TC_RETURN_IF_ERROR(Decorrelate(*input, terms, nodes, rewrites));
  return absl::OkStatus();
}

}  // namespace tablecheck
