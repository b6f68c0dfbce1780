// SQL's aggregates and window functions. To add an aggregate, give it an entry in aggregates.cc.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/sql/binder/binder.h"
#include "core/sql/binder/grouping.h"

namespace tablecheck {

struct AggregateEntry {
  enum class Family : uint8_t { kTotal, kExtreme, kStatistic, kPercentile, kPick, kJoined };

  std::string_view name() const { return names.substr(0, names.find(' ')); }

  std::string_view names;
  Family family = Family::kTotal;
  // Of its arguments, among which the value of WITHIN GROUP is the first.
  size_t least = 1;
  size_t most = least;
  // For a statistic of x, or of y and x: SQL in which a is the count, b is a times the sum of the
  // squares of x around its mean, c the same of x times y, d of y, and e and f are the two sums.
  std::string_view formula;
  std::string_view mistaken_for;
};

std::span<const AggregateEntry> AllAggregates();
// With or without OVER.
bool IsAggregate(const Dialect& dialect, const Expression& call);
bool IsWindowFunction(std::string_view name);

// Binds one call.
class AggregateBinder {
 public:
  AggregateBinder(Binder& binder, const Expression& call, Block& block);

  Bound Bind();

 private:
  // aggregates.cc
  Bound BindInGroups();
  Bound BindGrouping();
  absl::Status BindArguments();
  absl::StatusOr<std::vector<SortTerm>> BindOrder(std::span<const OrderItem> items);
  Bound Aggregate(Totals& totals);
  Bound Compute(Totals& totals, const AggregateEntry& entry, Term values, bool is_distinct);
  Bound Total(Totals& totals, std::string_view name, Term values, bool is_distinct);
  // Takes their mean, which is rounded.
  Bound CutToMicroseconds(Totals& totals, Term intervals, Term mean);
  Bound Extreme(Totals& totals, std::string_view name, Term values);
  // Null but for one row with each value of `by`.
  Term OncePer(const Totals& totals, Term by, Term values);
  Windowing Sorted(const Totals& totals, std::vector<SortTerm> order = {}) {
    return {binding_, binder_.nodes_, block_.pending, totals.partition(), std::move(order)};
  }
  absl::Status CheckArgumentCount(size_t least, size_t most) const;

  // aggregate_slips.cc
  // Null unless it is the mistake to make.
  Bound ComputeMistaken(Totals& totals, Term values);
  Bound TakeNullsAsZero(Totals& totals, Term numbers);
  Bound VaryAverage(Totals& totals, Term numbers);
  void WatchRepeats(Term numbers);
  // The same values, with a warning if a null in a sum under them drops the other side.
  Term WatchSums(Term values, Term part);
  void WatchOrderOfText(Term texts, Term extreme, bool is_greatest);
  bool Varies(Variation::Kind kind, std::string detail = "") const {
    return binding_.Varies({kind, std::move(detail), 0, call_.place.part});
  }

  // statistics.cc
  Bound Statistic(Totals& totals, const AggregateEntry& entry, Term numbers);
  Bound Quantile(Totals& totals, std::string_view name, Term values);
  Term ValueAtPercentile(Totals& totals, Term values, const Percentile& percentile);

  // picks.cc
  Bound Pick(Totals& totals, std::string_view name);
  Bound Joined(Totals& totals, Term values, bool is_distinct);
  // The same values. If `sign` is true in any row, they are not the only right ones.
  Term Chosen(Term values, Term sign, std::string_view why);

  // windows.cc
  absl::StatusOr<WindowClause> Completed(const WindowClause& window, size_t known_count) const;
  Bound BindWindow();
  Bound BindEdge(const RangeOffset& offset, Term key, bool is_descending);
  Bound Rank(Windowing& window);
  Bound Tile(Windowing& window);
  Bound Neighbour(Windowing& window);

  Binder& binder_;
  Binding& binding_;
  Terms& terms_;
  const Expression& call_;
  Block& block_;
  const AggregateEntry* entry_;             // Null unless it is an aggregate.
  std::vector<const Expression*> written_;  // Its arguments, as the entry counts them.
  std::vector<Term> arguments_;
  Term keeps_ = nullptr;  // Its FILTER.
  // One of these two is set.
  Grouping* grouping_ = nullptr;
  Windowing* window_ = nullptr;
  bool takes_partitions_ = true;  // Whole, and in no order.
};

// Null if there is none.
const AggregateEntry* FindAggregate(std::string_view name);

}  // namespace tablecheck
