#include <algorithm>

#include "core/engine/numbers.h"
#include "core/sql/plan/planner.h"
#include "core/values/rounding.h"

namespace tablecheck {
namespace {

using Kind = Node::Kind;
using Conditions = std::vector<Term>;

void Append(const Conditions& more, Conditions& conditions) {
  conditions.insert(conditions.end(), more.begin(), more.end());
}

// Moves out those that use no other columns.
Conditions TakeThoseOf(const TermSet& columns, Conditions& conditions) {
  const auto rest =
      std::ranges::stable_partition(conditions, [&](Term each) { return each->UsesOnly(columns); });
  Conditions taken(conditions.begin(), rest.begin());
  conditions.erase(conditions.begin(), rest.begin());
  return taken;
}

// As in `WHERE position <= 3`, after which ties further down cannot matter.
void NoteRowsUsed(Node& window, const Conditions& conditions) {
  const WindowFrame so_far{.counts_rows = true, .end = 0};
  for (const Definition& call : window.definitions) {
    if (call.window_function != WindowFunction::kCount || call.frame != so_far ||
        !call.value->is_true()) {
      continue;
    }
    for (const Term test : conditions) {
      if (!test->comparison || test->comparison->if_greater || test->arguments[0] != call.column ||
          !test->arguments[1]->is_constant()) {
        continue;
      }
      const Integer bound(
          Round(NumberAt(test->arguments[1]->constant, 0).ToRational(), 0, Rounding::kDown));
      if (bound.fits_ulong_p()) window.rows_used = std::min(window.rows_used, bound.get_ui());
    }
  }
}

class Pusher {
 public:
  Pusher(Terms& terms, Nodes& nodes, bool is_lazy)
      : terms_(terms), nodes_(nodes), is_lazy_(is_lazy) {}

  // The rows of `node` that meet the conditions.
  Node* Push(Node* node, Conditions conditions) {
    conditions = ConjunctsOf(terms_.And(std::move(conditions)));
    if (is_lazy_ && node->kind != Kind::kFilter &&
        std::ranges::any_of(conditions, &Scalar::may_fail)) {
      const auto risky = std::ranges::stable_partition(conditions, std::not_fn(&Scalar::may_fail));
      return nodes_.Filter(Push(node, {conditions.begin(), risky.begin()}),
                           {risky.begin(), risky.end()});
    }
    switch (node->kind) {
      case Kind::kFilter:
        // A subquery's own filter comes first, as it may guard the others.
        Append(conditions, node->conditions);
        return Push(node->inputs[0], node->conditions);
      case Kind::kUnion:
        for (Node*& input : node->inputs) input = Push(input, conditions);
        return node;
      case Kind::kInnerJoin:
        return PushIntoInnerJoin(node, conditions);
      case Kind::kSemiJoin:
      case Kind::kAntiJoin:
      case Kind::kMarkJoin:
      case Kind::kLeftJoin:
        node->conditions = WithCommonParts(ConjunctsOf(terms_.And(node->conditions)));
        node->inputs[1] =
            Push(node->inputs[1], TakeThoseOf(OutputSetOf(*node->inputs[1]), node->conditions));
        [[fallthrough]];
      case Kind::kSeries:
      case Kind::kRowIds:
        node->inputs[0] =
            Push(node->inputs[0], TakeThoseOf(OutputSetOf(*node->inputs[0]), conditions));
        return nodes_.Filter(Lowered(node), conditions);
      case Kind::kCompute:
        PushThrough(*node, OutputSetOf(*node), node->definitions, conditions);
        break;
      case Kind::kAggregate:
        if (!node->keys.empty()) {
          TermSet keys;
          for (const Definition& key : node->keys) keys.insert(key.column);
          PushThrough(*node, keys, node->keys, conditions);
          break;
        }
        [[fallthrough]];
      default:
        if (node->kind == Kind::kWindow) NoteRowsUsed(*node, conditions);
        for (Node*& input : node->inputs) input = Push(input, {});
    }
    return nodes_.Filter(node, conditions);
  }

 private:
  void PushThrough(Node& node, const TermSet& columns, const std::vector<Definition>& definitions,
                   Conditions& conditions) {
    TermMap values;
    for (const Definition& definition : definitions) values[definition.column] = definition.value;
    Conditions below;
    for (const Term condition : TakeThoseOf(columns, conditions)) {
      const Term replaced = terms_.Replace(condition, values);
      if (replaced->height <= kMaxTermHeight) {
        below.push_back(replaced);
      } else {
        conditions.push_back(condition);
      }
    }
    node.inputs[0] = Push(node.inputs[0], below);
  }

  // What every branch of an OR requires, of these columns alone.
  Term Implied(Term condition, const TermSet& columns) {
    if (condition->kind != Scalar::Kind::kOr) return terms_.Boolean(true);
    Conditions branches;
    for (const Term branch : condition->arguments) {
      Conditions parts = ConjunctsOf(branch);
      std::erase_if(parts, [&](Term part) { return part->may_fail || !part->UsesOnly(columns); });
      branches.push_back(terms_.And(parts));
    }
    return terms_.Or(branches);
  }

  // An equality that is in every branch of an OR can be a join's key.
  static Conditions WithCommonParts(Conditions conditions) {
    for (const Term condition : Conditions(conditions)) {
      if (condition->kind != Scalar::Kind::kOr) continue;
      Conditions common = ConjunctsOf(condition->arguments[0]);
      for (const Term branch : condition->arguments) {
        const Conditions parts = ConjunctsOf(branch);
        std::erase_if(common, [&](Term part) {
          return !part->is_equality() || std::ranges::count(parts, part) == 0;
        });
      }
      Append(common, conditions);
    }
    return conditions;
  }

  static void Flatten(Node* node, std::vector<Node*>& inputs, Conditions& conditions) {
    Node* below = node;
    while (below->kind == Kind::kFilter) below = below->inputs[0];
    if (below->kind != Kind::kInnerJoin) return inputs.push_back(node);
    for (Node* input : node->inputs) Flatten(input, inputs, conditions);
    Append(node->conditions, conditions);
  }

  // A left join of the largest input can wait for the others to thin that out, if they do not ask
  // about its second side. It is replaced by its first.
  Node* TakeOuterJoin(Node& joined) const {
    Node*& largest = *std::ranges::max_element(
        joined.inputs, {}, [](const Node* input) { return EstimatedRows(*input); });
    if (is_lazy_ || largest->kind != Kind::kLeftJoin || largest->unmatched_warning ||
        EstimatedRows(*largest->inputs[0]) < EstimatedRows(*largest->inputs[1])) {
      return nullptr;
    }
    const TermSet second = OutputSetOf(*largest->inputs[1]);
    const bool is_asked =
        std::ranges::any_of(joined.conditions, [&](Term each) { return each->Uses(second); });
    return is_asked ? nullptr : std::exchange(largest, largest->inputs[0]);
  }

  Node* PushIntoInnerJoin(Node* node, const Conditions& conditions) {
    Node joined{Kind::kInnerJoin};
    Flatten(node, joined.inputs, joined.conditions);
    Append(conditions, joined.conditions);
    joined.conditions = WithCommonParts(ConjunctsOf(terms_.And(joined.conditions)));
    if (Node* const outer = TakeOuterJoin(joined)) {
      outer->inputs[0] = &(*node = std::move(joined));
      return Push(outer, {});
    }
    for (Node*& input : joined.inputs) {
      const TermSet columns = OutputSetOf(*input);
      Conditions own = TakeThoseOf(columns, joined.conditions);
      for (const Term condition : joined.conditions) own.push_back(Implied(condition, columns));
      input = Push(input, own);
    }
    *node = std::move(joined);
    return node;
  }

  // A semi join with a small table thins out the one input that it concerns, before that is joined.
  static Node* Lowered(Node* semi) {
    Node* const joined = semi->inputs[0];
    if (semi->kind != Kind::kSemiJoin || joined->kind != Kind::kInnerJoin) return semi;
    for (Node*& input : joined->inputs) {
      TermSet columns = OutputSetOf(*input);
      columns.merge(OutputSetOf(*semi->inputs[1]));
      if (EstimatedRows(*semi->inputs[1]) <= EstimatedRows(*input) &&
          std::ranges::all_of(semi->conditions,
                              [&](Term each) { return each->UsesOnly(columns); })) {
        semi->inputs[0] = std::exchange(input, semi);
        return joined;
      }
    }
    return semi;
  }

  Terms& terms_;
  Nodes& nodes_;
  bool is_lazy_;
};

}  // namespace

Node* PushDown(Node* node, Terms& terms, Nodes& nodes, Rewrites rewrites) {
  return Pusher(terms, nodes, rewrites == Rewrites::kLazy).Push(node, {});
}

}  // namespace tablecheck
