// What each measure comes to in each group, under one filter.
#pragma once

#include <optional>

#include "absl/container/flat_hash_map.h"
#include "core/report/arithmetic/lines.h"
#include "core/report/trace/filters.h"
#include "core/report/trace/keys.h"
#include "core/report/trace/measures.h"

namespace tablecheck::report {

struct Estimate {
  // Whether a figure could be it, allowing for the error of machine numbers.
  bool Gives(const Rough& figure) const {
    return std::abs(value - figure.value) <= figure.reach + 1e-12 * std::abs(figure.value);
  }

  double value = NAN;  // NaN for null.
  // How far it would stray if a fifth of the rows were left out at random.
  double noise = 0;
  double odds_of_change = INFINITY;  // For a value that is one row's, and so may not stray at all.
};

// It computes only what it is asked for, and that once.
class Trial {
 public:
  // All must outlive it.
  Trial(const Keying& keying, const Measures& measures, Filter filter, Effort& effort)
      : keying_(keying),
        measures_(measures),
        filter_(std::move(filter)),
        effort_(effort),
        kept_(keying.rows.size()) {}

  Estimate Of(const Measure& measure, size_t group);
  std::span<const uint32_t> RowsOf(size_t group);

 private:
  struct Moments {
    double count = 0;
    double sum = 0;
    double squares = 0;
    double least = INFINITY;
    double most = -HUGE_VAL;
  };

  Estimate Of(Aggregate aggregate, size_t group);
  Estimate Compute(Aggregate aggregate, size_t group);
  Moments MomentsOf(size_t amount, size_t group);
  Estimate MedianOf(size_t amount, size_t group);
  Estimate CountDifferent(const View::Column& column, size_t group);

  const Keying& keying_;
  const Measures& measures_;
  Filter filter_;
  Effort& effort_;
  std::vector<std::optional<std::vector<uint32_t>>> kept_;
  absl::flat_hash_map<std::pair<size_t, size_t>, Moments> moments_;
  absl::flat_hash_map<std::tuple<Aggregate::Function, size_t, size_t>, Estimate> estimates_;
  std::vector<uint8_t> sightings_;  // Of each code. All are 0 between calls.
};

}  // namespace tablecheck::report
