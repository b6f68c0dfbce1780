// SQL's aggregates and window functions.
#pragma once

#include <optional>
#include <string_view>

#include "core/sql/binder/binder.h"
#include "core/sql/binder/grouping.h"

namespace tablecheck {

bool IsAggregate(std::string_view name);
bool IsWindowFunction(std::string_view name);

// Binds one call.
class AggregateBinder {
 public:
  AggregateBinder(Binder& binder, const Expression& call, Block& block)
      : binder_(binder),
        binding_(binder.binding_),
        terms_(binder.terms_),
        call_(call),
        block_(block) {}

  Bound Bind();

 private:
  // aggregates.cc
  Bound BindGrouping();
  Bound BindValues();
  Bound Aggregate(Totals& totals);
  Bound Compute(Totals& totals, std::string_view name, Term values, bool is_distinct);
  Bound Percentile(Totals& totals, Term values);
  Term Variance(Totals& totals, Term numbers);
  // Null but for one row with each value of `by`.
  Term OncePer(const Totals& totals, Term by, Term values);
  Bound TakeNullsAsZero(Totals& totals, Term numbers);
  Bound VaryAverage(Totals& totals, Term numbers);
  void WatchRepeats(Term numbers);
  // The same values, with a warning if a null in a sum under them drops the other side.
  Term WatchSums(Term values, Term part);
  void WatchOrderOfText(Term texts, Term extreme, bool is_greatest);
  bool Varies(Variation::Kind kind, std::string detail = "") const {
    return binding_.Varies({kind, std::move(detail), 0, call_.place.part});
  }
  absl::Status CheckArgumentCount(size_t least, size_t most) const;

  // windows.cc
  absl::StatusOr<WindowClause> Completed(const WindowClause& window, size_t known_count) const;
  Bound BindWindow();
  Bound Rank(Windowing& window);
  Bound Tile(Windowing& window);
  Bound Neighbour(Windowing& window);

  Binder& binder_;
  Binding& binding_;
  Terms& terms_;
  const Expression& call_;
  Block& block_;
  Grouping* grouping_ = nullptr;  // Null for a window.
};

}  // namespace tablecheck
