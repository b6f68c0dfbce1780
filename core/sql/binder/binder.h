// Turns a syntax tree into a tree of nodes, by settling each name and type.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/sql/binder/scope.h"
#include "core/sql/functions/functions.h"
#include "core/sql/plan/node.h"
#include "core/sql/syntax/tree.h"
#include "core/sql/terms/binding.h"

namespace tablecheck {

class Grouping;

struct Relation {
  Node* node = nullptr;
  std::vector<NamedColumn> columns;
  // A query's own, which `node` has not applied.
  std::vector<SortTerm> order;
  Cut cut;
  Place place;
  std::vector<size_t> key_columns;  // Those that it is grouped by, if it shows them all.
};

// One SELECT, or one query of a WITH.
struct Block {
  // A query that may be read several times.
  struct Shared {
    const Query* query = nullptr;
    Block* outer = nullptr;
    const Alias* alias = nullptr;
    bool is_recursive = false;
    std::optional<Relation> stored;
    // Inside its own query: the kRecursion, whose last round it stands for, and how often it does.
    Node* recursion = nullptr;
    int read_count = 0;
  };
  // The name that AS gives a value of the SELECT.
  struct Output {
    std::string_view name;
    const Expression* value = nullptr;
    std::map<std::pair<const Grouping*, const Select*>, Term> terms;  // By where it was used.
  };

  Block* outer = nullptr;
  std::vector<NamedColumn> columns;
  std::optional<Shared> named;

  // Subqueries, windows and series that terms use, and that still lack their first input.
  std::vector<Node*> pending;
  Grouping* grouping = nullptr;    // Where an aggregate may stand.
  const Select* select = nullptr;  // Where a window may.
  size_t own_names = 0;            // How many names were found here.
  size_t outer_names = 0;          // And how many further out.
  std::vector<Output> aliases;
  size_t alias_count = 0;  // Of the first of those, that a name may stand for now.
  bool is_in_having = false;
  Term guard = nullptr;  // If set, what is being bound is needed only where this is true.
};

bool HasSubquery(const Expression& expression);

// Gives the table of a name, or refuses.
using Catalog =
    std::function<absl::StatusOr<Source*>(std::string_view schema, std::string_view name)>;

// The trees must outlive what is bound from them.
class Binder {
 public:
  // While it lasts, it serves as binding.Expand.
  Binder(Binding& binding, Nodes& nodes, Catalog catalog);
  Binder(const Binder&) = delete;
  Binder& operator=(const Binder&) = delete;
  ~Binder() { binding_.Expand = nullptr; }

  // The result's columns all have terms.
  absl::StatusOr<Relation> BindQuery(const Query& query, Block* outer = nullptr);
  Bound Bind(const Expression& expression, Block& block);
  Bound BindCondition(const Expression& expression, Block& block);

 private:
  using Bounds = absl::StatusOr<std::vector<Term>>;
  friend class SelectBinder;
  friend class AggregateBinder;

  // expressions.cc
  Bounds BindEach(std::span<const Expression> expressions, Block& block);
  // The same for an expression's arguments, with a guard for those that earlier ones make needless.
  Bounds BindParts(const Expression& expression, Block& block);
  Bound Expand(std::string_view sql, const std::vector<Term>& arguments);
  Bound BindKind(const Expression& expression, Block& block);
  Bound BindNumber(const Expression& literal);
  Bound BindCall(const Expression& call, Block& block);
  // Makes the mistake, if it is the one to make, of giving each row of sum(a) / sum(b) one weight.
  void VaryWeights(const Expression& quotient, std::span<Term> sides, Block& block);
  Bound BindCaseExpression(const Expression& expression, std::vector<Term> parts);
  Bound BindRowIn(const Expression& test, Block& block);
  Bound AreEqual(std::span<const Term> one, std::span<const Term> other);
  absl::StatusOr<std::optional<int64_t>> BindCount(const Expression& expression,
                                                   std::string_view what);
  // True in every row. It adds the note if `sign` is true in any.
  Term Noting(Term sign, const Note& note);

  // names.cc
  Bound BindColumn(const Expression& reference, Block& block);
  Bound BindAlias(const Expression& reference, Block& block);

  // queries.cc
  absl::StatusOr<Relation> BindSetOperation(const Query& query, Block* outer);
  absl::Status KeepCommonOrOwn(const Query& query, Term is_first, Relation& both);
  absl::Status BindOrder(const Query& query, Relation& relation, Block* outer);
  Direction DirectionOf(const OrderItem& item);
  absl::Status BindCut(const Query& query, Relation& relation);
  Block* WithNamedQueries(const Query& query, Block* outer);
  // For a number in ORDER BY or GROUP BY.
  static absl::StatusOr<std::optional<size_t>> PositionIn(const Expression& expression,
                                                          size_t column_count);
  // For use inside another: its order and cut are applied.
  absl::StatusOr<Relation> BindInner(const Query& query, Block* outer);
  Relation AsInner(Relation relation);
  absl::StatusOr<Relation> Read(Block::Shared& shared);
  Item NewItem(Node*& node);
  Scalar* NewColumn(Term like, Item item);
  // Makes a column of each term. Nulls from an outer join or a total can then stand in for it.
  void Materialize(Relation& relation);

  // recursion.cc
  absl::StatusOr<Relation> BindRecursion(const Block::Shared& shared);
  absl::StatusOr<Relation> ReadLastRound(Block::Shared& shared);
  // The value of the first round and that of the later ones, in one type.
  Bounds MeetInRecursion(Term first, Term later);

  // select.cc
  absl::StatusOr<Relation> BindSelect(const Query& query, Block* outer);

  // from.cc
  absl::StatusOr<Relation> BindFrom(const FromItem& item, Block* outer, Block* lateral);
  absl::StatusOr<Relation> BindTable(const FromItem& item, Block* outer);
  absl::Status Rename(const Alias& alias, const Place& place, Relation& relation);
  absl::StatusOr<Relation> BindJoin(const FromItem& join, Block* outer, Block* lateral);
  absl::StatusOr<Relation> JoinAsOf(const FromItem& join, Node* left, Node* right, Term condition,
                                    const Block& block);
  Bound MergeColumns(const FromItem& join, Relation& left, Relation& right,
                     std::vector<NamedColumn>& merged);
  absl::Status BindWhere(const Expression& where, Block& block, Node*& node);
  void WatchOuterJoins(Node& node, Term condition, const Place& place);

  // subqueries.cc
  // Puts the pending nodes that `values` need on top of `node`.
  static void Attach(Block& block, std::span<const Term> values, Node*& node);
  absl::StatusOr<Relation> BindRows(const Query& query, Block& block, size_t width);
  Bound BindScalar(const Expression& subquery, Block& block);
  Bound BindExists(const Expression& test, Block& block);
  Bound BindAny(const Expression& test, Block& block, bool is_negated);
  Term Mark(Block& block, Node* rows, Term condition);
  // False if the condition is not one that a semi or an anti join can test.
  absl::StatusOr<bool> TrySemiJoin(const Expression& condition, Block& block, Node*& node);
  absl::Status AddNotIn(const Expression& exists, Block& block, Node*& node);
  Bound BindSeries(const Expression& call, Block& block);

  Binding& binding_;
  Terms& terms_;
  Nodes& nodes_;
  Catalog catalog_;
  std::deque<Block> blocks_;
  int item_count_ = 0;
  int range_count_ = 0;
  int depth_ = 0;
};

}  // namespace tablecheck
