// A query as a tree of operations on rows.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/notes.h"
#include "core/engine/aggregation.h"
#include "core/engine/sort.h"
#include "core/engine/window.h"
#include "core/sql/terms/term.h"

namespace tablecheck {

// Which of some values in their order is a percentile, or is next to it.
struct Percentile {
  enum class Side : uint8_t { kBelow, kAbove, kFirstToReach, kLastToReach };

  bool operator==(const Percentile&) const = default;
  // From 0.
  size_t PlaceAmong(size_t count) const;

  Rational share;
  Side side = Side::kBelow;
  bool is_exclusive = false;  // As a spreadsheet's PERCENTILE.EXC.
};

// A column that a node makes, and what from.
struct Definition {
  Term column = nullptr;
  Term value = nullptr;
  size_t position = 0;  // In a table, or in a round of a recursion.
  Function function = Function::kCountStar;
  WindowFunction window_function = WindowFunction::kCount;
  WindowFrame frame;
  std::array<Term, 2>
      edges{};  // The sort keys at which a RANGE starts and ends, if it has offsets.
  std::optional<Percentile> percentile;
};

struct SortTerm {
  bool operator==(const SortTerm&) const = default;

  Term value = nullptr;
  Direction direction;
};

// OFFSET and LIMIT.
struct Cut {
  bool keeps_all() const { return offset == 0 && !count; }

  size_t offset = 0;
  std::optional<size_t> count;
  bool with_ties = false;
};

// No node just picks or renames columns: whoever needs a value computes its term.
struct Node {
  enum class Kind : uint8_t {
    // These give only the columns that they define.
    kOneRow,
    kScan,
    kShared,     // The rows of `store`, which are computed once however many nodes read them.
    kLastRound,  // The rows that the kRecursion in `store` has just given.
    kAggregate,  // With no keys, it has exactly one row.
    kUnion,      // Each input defines its columns too.
    // The same, but its second input is run until it gives no rows, or none that are new by `keys`.
    kRecursion,
    // These add theirs to the first input's.
    kCompute,
    kFilter,
    // Repeats each row as often as its definition's value says, numbers those from 0, and filters.
    kSeries,
    kRowIds,
    kWindow,
    kLimit,
    kSemiJoin,
    kAntiJoin,
    kMarkJoin,  // It defines whether a row has a match.
    // These give the columns of all their inputs.
    kInnerJoin,  // Of any number.
    kLeftJoin,
    kAsOfJoin,  // A left join with only the nearest row that passes its one inequality.
    kFullJoin,
  };

  bool is_join() const { return kind >= Kind::kSemiJoin; }
  // The terms that it computes from its inputs' columns.
  void ForEachTerm(absl::FunctionRef<void(Term&)> visit);

  Kind kind = Kind::kOneRow;
  // Until the tree is planned, a join's second input may use the columns of its first.
  std::vector<Node*> inputs;
  std::vector<Term> conditions;
  std::vector<Definition> definitions;
  std::vector<Definition> keys;  // Of groups; or, with no columns, of partitions.
  std::vector<SortTerm> order;
  Cut cut;  // A scan or a recursion may have a count too.
  Source* table = nullptr;
  Node* store = nullptr;  // A kCompute, whose columns are the values of this one's definitions.

  double estimated_rows = 0;  // Of a store.

  Place place;           // For what it warns of, or refuses.
  bool chooses = false;  // For a window or a limit: whether the order of tied rows can matter.
  // For a window: rows past this many in a partition are dropped later.
  size_t rows_used = SIZE_MAX;
  std::optional<Note>
      unmatched_warning;  // For an outer join, if a row of its first input has no match.

  std::vector<Term> columns;  // Those of its batches, once it is planned.
};

// Makes nodes, and owns them.
class Nodes {
 public:
  Node* Add(Node node) { return &nodes_.emplace_back(std::move(node)); }
  Node* OneRow() { return Add({}); }
  Node* Filter(Node* input, std::vector<Term> conditions);
  Node* Compute(Node* input, std::vector<Definition> definitions);
  Node* Store(Node* input, std::vector<Definition> definitions);
  size_t size() const { return nodes_.size(); }
  bool HasJoins() const { return std::ranges::any_of(nodes_, &Node::is_join); }

 private:
  std::deque<Node> nodes_;
};

// The first input of a tree that these four take may be null.
std::vector<Term> OutputsOf(const Node& node);
TermSet OutputSetOf(const Node& node);
// The columns that the tree uses and does not define.
TermSet FreeColumnsOf(Node& node);
// In every node of the tree.
void ReplaceTerms(Node& node, Terms& terms, TermMap& replacements);
// The first node from there down that is neither a filter nor a computation.
const Node* UnderSimpleSteps(const Node* node);

// A guess, which only decides how quickly the result comes.
double EstimatedRows(const Node& node);

// For a condition that equates a value of just the columns in `one` with a value of none of them:
// those two values.
std::optional<std::pair<Term, Term>> AsJoinKeys(Term condition, const TermSet& one);

}  // namespace tablecheck
