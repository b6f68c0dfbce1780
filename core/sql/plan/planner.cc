#include "core/sql/plan/planner.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/sql/plan/roll_up.h"

namespace tablecheck {
namespace {

using Kind = Node::Kind;

// The stores that a tree reads, directly or not.
class Stores {
 public:
  absl::Status AddThoseOf(Node& node, size_t depth = 0) {
    if (depth > kMaxPlanDepth) return PlanTooLarge();
    for (Node* input : node.inputs) TC_RETURN_IF_ERROR(AddThoseOf(*input, depth + 1));
    if (node.kind != Kind::kShared) return absl::OkStatus();
    readers_[node.store].push_back(&node);
    if (readers_[node.store].size() > 1) return absl::OkStatus();
    TC_RETURN_IF_ERROR(AddThoseOf(*node.store, depth + 1));
    stores_.insert(stores_.begin(), node.store);
    return absl::OkStatus();
  }

  // Each comes before those that it reads.
  const std::vector<Node*>& all() const { return stores_; }
  const std::vector<Node*>& readers(const Node* store) const { return readers_.at(store); }

 private:
  std::vector<Node*> stores_;
  absl::flat_hash_map<const Node*, std::vector<Node*>> readers_;
};

using FiltersByReader = absl::flat_hash_map<const Node*, const Node*>;

void AddFiltersOfReaders(const Node& node, FiltersByReader& filters) {
  if (node.kind == Kind::kFilter && node.inputs[0]->kind == Kind::kShared) {
    filters[node.inputs[0]] = &node;
  }
  for (const Node* input : node.inputs) AddFiltersOfReaders(*input, filters);
}

// A store need not hold a row that each of its readers drops. There is a condition for each column
// that they all test, so that each can go as far down as its column does.
std::vector<Term> WantedByAny(const std::vector<Node*>& readers, const FiltersByReader& filters,
                              Terms& terms) {
  std::map<size_t, std::vector<Term>> tests;  // By the id of the store's column.
  for (const Node* reader : readers) {
    const auto filter = filters.find(reader);
    if (filter == filters.end()) return {};
    TermMap stored;
    for (const Definition& each : reader->definitions) stored[each.column] = each.value;
    std::map<size_t, std::vector<Term>> own;
    for (const Term condition : filter->second->conditions) {
      if (condition->may_fail || condition->columns.size() != 1) continue;
      const size_t column = stored.at(condition->columns[0])->id;
      own[column].push_back(terms.Replace(condition, stored));
    }
    for (const auto& [column, parts] : own) tests[column].push_back(terms.And(parts));
  }
  std::vector<Term> conditions;
  for (const auto& [column, branches] : tests) {
    if (branches.size() == readers.size()) conditions.push_back(terms.Or(branches));
  }
  return conditions;
}

// Gives each node its columns, and drops the definitions that nothing needs.
void Prune(Node& node, TermSet needed) {
  // A recursion needs all of its columns, whatever is wanted of it.
  const TermSet wanted = node.kind == Kind::kRecursion ? needed : TermSet();
  if (node.kind == Kind::kRecursion) needed.merge(OutputSetOf(node));
  if (node.kind != Kind::kSeries) {
    std::erase_if(node.definitions,
                  [&](const Definition& each) { return !needed.contains(each.column); });
  }
  if (node.kind == Kind::kWindow && node.definitions.empty()) node = {Kind::kCompute, node.inputs};
  node.columns = OutputsOf(node);
  std::erase_if(node.columns, [&](Term column) {
    return !(node.kind == Kind::kRecursion ? wanted : needed).contains(column);
  });
  node.ForEachTerm([&](Term term) { needed.insert(term->columns.begin(), term->columns.end()); });
  for (Node* input : node.inputs) Prune(*input, needed);
}

}  // namespace

absl::Status PlanTooLarge() {
  return Refusal(kLimitExceeded, "",
                 absl::StrCat("a query's plan may have at most ", kMaxPlanNodes,
                              " steps, and be at most ", kMaxPlanDepth, " deep"));
}

absl::Status PlanQuery(Node& root, std::span<const Term> values, Terms& terms, Nodes& nodes,
                       Rewrites rewrites) {
  Stores named;
  TC_RETURN_IF_ERROR(named.AddThoseOf(root));
  std::vector<Node*> trees = {&root};
  for (Node* store : named.all()) {
    if (named.readers(store).size() > 1) {
      trees.push_back(store);
      continue;
    }
    Node& reader = *named.readers(store)[0];
    reader = {Kind::kCompute, {store}, {}, reader.definitions};
  }
  for (Node* tree : trees) TC_RETURN_IF_ERROR(Decorrelate(*tree, terms, nodes, rewrites));

  Stores stores;
  TC_RETURN_IF_ERROR(stores.AddThoseOf(root));
  FiltersByReader filters;
  const auto finish = [&](Node& tree, const TermSet& needed) {
    if (rewrites != Rewrites::kOnlyNeeded) {
      tree.inputs[0] = PushDown(tree.inputs[0], terms, nodes, rewrites);
    }
    Prune(tree, needed);
    if (rewrites != Rewrites::kOnlyNeeded && RollUpGroups(tree, terms, nodes)) Prune(tree, needed);
    if (rewrites == Rewrites::kAll) AddFiltersOfReaders(tree, filters);
  };
  TermSet needed;
  for (const Term value : values) needed.insert(value->columns.begin(), value->columns.end());
  finish(root, needed);
  for (Node* store : stores.all()) {
    needed.clear();
    for (const Node* reader : stores.readers(store)) {
      for (const Definition& definition : reader->definitions) needed.insert(definition.value);
    }
    store->inputs[0] =
        nodes.Filter(store->inputs[0], WantedByAny(stores.readers(store), filters, terms));
    finish(*store, needed);
  }
  return absl::OkStatus();
}

}  // namespace tablecheck
