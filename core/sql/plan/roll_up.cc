#include "core/sql/plan/roll_up.h"

#include <algorithm>

namespace tablecheck {
namespace {

// The largest parts of `key` that are the same in every set.
void AddPartsWithout(const TermSet& set, Term key, std::vector<Term>& parts) {
  if (key->Uses(set)) {
    for (const Term argument : key->arguments) AddPartsWithout(set, argument, parts);
  } else if (!key->columns.empty() && std::ranges::count(parts, key) == 0) {
    parts.push_back(key);
  }
}

bool TryRollingUp(Node& groups, Terms& terms, Nodes& nodes) {
  if (groups.kind != Node::Kind::kAggregate) return false;
  Node& repeats = *groups.inputs[0];
  if (repeats.kind != Node::Kind::kSeries || !repeats.conditions.empty() ||
      !repeats.definitions[0].value->is_constant()) {
    return false;
  }
  const TermSet set = {repeats.definitions[0].column};
  const auto needs_rows = [&](const Definition& call) {
    return call.function == Function::kCountDistinct ||
           (call.value != nullptr && call.value->Uses(set));
  };
  // A group does not keep how a cell of JSON was written.
  const auto is_lost = [](Term part) { return part->type == Type::kMixed; };
  std::vector<Term> parts;
  for (const Definition& key : groups.keys) AddPartsWithout(set, key.value, parts);
  if (parts.empty() || std::ranges::any_of(parts, is_lost) ||
      std::ranges::any_of(groups.definitions, needs_rows)) {
    return false;
  }
  Node& finest = *nodes.Add({Node::Kind::kAggregate, repeats.inputs});
  TermMap columns;
  for (const Term part : parts) {
    columns[part] = finest.keys.emplace_back(terms.Column(*part), part).column;
  }
  for (Definition& key : groups.keys) key.value = terms.Replace(key.value, columns);
  for (Definition& call : groups.definitions) TakeFromParts(call, finest, terms);
  repeats.inputs[0] = &finest;
  return true;
}

}  // namespace

bool RollUpGroups(Node& tree, Terms& terms, Nodes& nodes) {
  bool has_changed = false;
  for (Node* input : tree.inputs) has_changed |= RollUpGroups(*input, terms, nodes);
  return TryRollingUp(tree, terms, nodes) || has_changed;
}

Term TakeFromParts(Definition& whole, Node& finer, Terms& terms) {
  const Term part = terms.Column(*whole.column);
  finer.definitions.push_back({part, std::exchange(whole.value, part), 0, whole.function});
  if (whole.function <= Function::kCountDistinct) whole.function = Function::kSum;
  return part;
}

}  // namespace tablecheck
