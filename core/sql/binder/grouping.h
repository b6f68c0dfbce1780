// Builds the nodes that compute aggregates, over groups or over windows.
#pragma once

#include <vector>

#include "core/sql/binder/scope.h"
#include "core/sql/plan/node.h"
#include "core/sql/terms/binding.h"

namespace tablecheck {

inline Traits CountTraits() {
  return {.type = Type::kNumber, .places = 0, .number_kind = NumberKind::kBigInteger};
}

// All of SQL's aggregates are made of the engine's few.
class Totals {
 public:
  explicit Totals(Binding& binding) : binding_(binding), terms_(binding.terms) {}
  virtual ~Totals() = default;

  // Of the rows where `values` is not null.
  Term Count(Term values);
  Term CountRows() { return Count(terms_.Boolean(true)); }
  Term CountDistinct(Term values);
  // These two take numbers or intervals.
  Term Sum(Term values);
  Term Average(Term values);
  // Untyped cells are in the order of text.
  Term Least(Term values) { return Extreme(Function::kMin, values); }
  Term Greatest(Term values) { return Extreme(Function::kMax, values); }

  // Whether `values` are not all the same in the rows where `among` is true.
  Term Differ(Term values, Term among);
  // The values that the rows of one total share.
  virtual std::vector<Term> partition() const = 0;

 protected:
  virtual Term Add(Function function, Term values, const Traits& traits) = 0;

  // Decimals that are just below the numbers, or are the numbers.
  Term RoundedBelow(Term numbers);
  Term Only(Term among, Term values) {
    return among->is_true() ? values : terms_.OnlyWhere(among, values);
  }

  Binding& binding_;
  Terms& terms_;

 private:
  Term Extreme(Function function, Term values);
  Term AddUp(Term numbers, bool takes_mean);
  Term ZeroIfNull(Term counts) { return terms_.Coalesce({counts, terms_.Whole(0)}); }
};

class Grouping final : public Totals {
 public:
  // `node` is a kAggregate.
  Grouping(Binding& binding, Node* node, Item item = {})
      : Totals(binding), node_(node), item_(item) {}

  // The key's value in each group. It `is_named` by a GROUP BY.
  Term AddKey(Term values, Term is_total = nullptr, bool is_named = false);
  // The mean of the means of the rows that share a value of `by`. Call NestIfAsked when the node
  // is complete.
  Term AverageOfAverages(Term numbers, Term by);
  void NestIfAsked(Nodes& nodes);
  // What is added up, if `values` depend on one sum alone.
  const Definition* SumUnder(Term values) const;
  // The one value that a column has in those rows of each group. More than one is `refusal`.
  Term OnlyValue(Term column, Term among, const absl::Status& refusal);

  std::vector<Term> partition() const override;
  Node* node() const { return node_; }

  std::vector<Term> checks;  // Conditions that are always true, and add notes.
  // For grouping(): each key as it was written, and whether a total leaves it out.
  TermMap totals;
  // The values of each min and max, and whether it is max.
  absl::flat_hash_set<std::pair<Term, bool>> extremes;

 private:
  Term Add(Function function, Term values, const Traits& traits) override;
  Scalar* NewColumn(const Traits& traits);

  // For AverageOfAverages.
  struct Nest {
    Term by = nullptr;
    Term sum = nullptr;
    Term count = nullptr;
    Term mean = nullptr;
  };

  Node* node_;
  Item item_;
  std::optional<Nest> nest_;
};

// Its columns come from nodes that it adds to `pending`.
class Windowing final : public Totals {
 public:
  Windowing(Binding& binding, Nodes& nodes, std::vector<Node*>& pending,
            std::vector<Term> partition, std::vector<SortTerm> order = {})
      : Totals(binding),
        nodes_(nodes),
        pending_(pending),
        partition_(std::move(partition)),
        order_(std::move(order)) {}

  Term Call(WindowFunction function, const WindowFrame& over, Term values, const Traits& traits,
            const std::optional<Percentile>& percentile = std::nullopt);
  Term CountOver(const WindowFrame& over, Term values) {
    return Call(WindowFunction::kCount, over, values, CountTraits());
  }
  Term RowNumber() { return CountOver({.counts_rows = true, .end = 0}, terms_.Boolean(true)); }

  std::vector<Term> partition() const override { return partition_; }

  WindowFrame frame;  // Of its totals.
  // As for a definition and a node.
  std::array<Term, 2> edges{};
  bool chooses = false;

 private:
  Term Add(Function function, Term values, const Traits& traits) override;

  Nodes& nodes_;
  std::vector<Node*>& pending_;
  std::vector<Term> partition_;
  std::vector<SortTerm> order_;
};

}  // namespace tablecheck
