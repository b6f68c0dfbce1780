#include "core/sql/plan/node.h"

#include <algorithm>

#include "core/sql/terms/source.h"
#include "core/values/rounding.h"

namespace tablecheck {
namespace {

using Kind = Node::Kind;

void AddColumns(Node& node, TermSet& used, TermSet& defined) {
  node.ForEachTerm([&](Term term) { used.insert(term->columns.begin(), term->columns.end()); });
  for (const auto* list : {&node.keys, &node.definitions}) {
    for (const Definition& definition : *list) defined.insert(definition.column);
  }
  for (Node* input : node.inputs) {
    if (input != nullptr) AddColumns(*input, used, defined);
  }
}

void AddOutputs(const Node& node, std::vector<Term>& outputs) {
  if (node.kind >= Kind::kInnerJoin) {
    for (const Node* input : node.inputs) {
      if (input != nullptr) AddOutputs(*input, outputs);
    }
  } else if (node.kind >= Kind::kCompute && node.inputs[0] != nullptr) {
    AddOutputs(*node.inputs[0], outputs);
  } else if (node.kind == Kind::kAggregate) {
    for (const Definition& key : node.keys) outputs.push_back(key.column);
  }
  for (const Definition& definition : node.definitions) outputs.push_back(definition.column);
}

}  // namespace

size_t Percentile::PlaceAmong(size_t count) const {
  const auto down = [](const Rational& place) { return Integer(place).get_ui(); };
  const auto up = [&](const Rational& place) {
    return down(place) + (place.get_den() != 1 ? 1 : 0);
  };
  if (side >= Side::kFirstToReach) {
    const size_t place = std::max<size_t>(up(share * count), 1) - 1;
    return side == Side::kFirstToReach ? place : count - 1 - place;
  }
  const Rational place = is_exclusive ? std::clamp<Rational>(share * (count + 1) - 1, 0, count - 1)
                                      : share * (count - 1);
  return side == Side::kBelow ? down(place) : up(place);
}

void Node::ForEachTerm(absl::FunctionRef<void(Term&)> visit) {
  if (kind == Kind::kShared) return;
  for (Term& condition : conditions) visit(condition);
  for (Definition& key : keys) visit(key.value);
  for (SortTerm& item : order) visit(item.value);
  for (Definition& definition : definitions) {
    if (definition.value != nullptr) visit(definition.value);
    for (Term& edge : definition.edges) {
      if (edge != nullptr) visit(edge);
    }
  }
}

Node* Nodes::Filter(Node* input, std::vector<Term> conditions) {
  return conditions.empty() ? input : Add({Kind::kFilter, {input}, std::move(conditions)});
}

Node* Nodes::Compute(Node* input, std::vector<Definition> definitions) {
  return definitions.empty() ? input : Add({Kind::kCompute, {input}, {}, std::move(definitions)});
}

Node* Nodes::Store(Node* input, std::vector<Definition> definitions) {
  return Add({.kind = Kind::kCompute,
              .inputs = {input},
              .definitions = std::move(definitions),
              .estimated_rows = EstimatedRows(*input)});
}

std::vector<Term> OutputsOf(const Node& node) {
  std::vector<Term> outputs;
  AddOutputs(node, outputs);
  return outputs;
}

TermSet OutputSetOf(const Node& node) {
  const std::vector<Term> outputs = OutputsOf(node);
  return {outputs.begin(), outputs.end()};
}

TermSet FreeColumnsOf(Node& node) {
  TermSet used;
  TermSet defined;
  AddColumns(node, used, defined);
  absl::erase_if(used, [&](Term column) { return defined.contains(column); });
  return used;
}

void ReplaceTerms(Node& node, Terms& terms, TermMap& replacements) {
  node.ForEachTerm([&](Term& term) { term = terms.Replace(term, replacements); });
  for (Node* input : node.inputs) {
    if (input != nullptr) ReplaceTerms(*input, terms, replacements);
  }
}

const Node* UnderSimpleSteps(const Node* node) {
  while (node->kind == Kind::kFilter || node->kind == Kind::kCompute) node = node->inputs[0];
  return node;
}

double EstimatedRows(const Node& node) {
  if (node.kind == Kind::kScan) return node.table->estimated_rows();
  if (node.kind == Kind::kOneRow || node.kind == Kind::kLastRound ||
      (node.kind == Kind::kAggregate && node.keys.empty())) {
    return 1;
  }
  if (node.kind == Kind::kShared) return node.store->estimated_rows;
  if (node.kind == Kind::kUnion || node.kind == Kind::kRecursion || node.kind >= Kind::kInnerJoin) {
    double rows = 0;
    for (const Node* input : node.inputs) rows += EstimatedRows(*input);
    return rows;
  }
  const double rows = EstimatedRows(*node.inputs[0]);
  if (node.kind == Kind::kAggregate) return rows / 8;
  if (node.kind == Kind::kFilter || node.kind == Kind::kSemiJoin) return rows / 2;
  if (node.cut.count && node.keys.empty()) {
    return std::min(rows, static_cast<double>(*node.cut.count));
  }
  return rows;
}

std::optional<std::pair<Term, Term>> AsJoinKeys(Term condition, const TermSet& one) {
  if (!condition->is_equality()) return std::nullopt;
  for (const size_t side : {0, 1}) {
    const Term own = condition->arguments[side];
    const Term other = condition->arguments[1 - side];
    if (own->Uses(one) && own->UsesOnly(one) && !other->columns.empty() && !other->Uses(one)) {
      return std::pair(own, other);
    }
  }
  return std::nullopt;
}

}  // namespace tablecheck
