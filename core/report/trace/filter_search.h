// Finds the filters under which a few groups have their figures, without trying each in full.
//
// One pass gives the sums for each mix of the facets' values. What a filter keeps is a sum of
// those.
#pragma once

#include <vector>

#include "core/report/trace/series.h"

namespace tablecheck::report {

class FilterSearch {
 public:
  // `probes` are groups, and `costs` are of the terms. All must outlive it.
  FilterSearch(const Keying& keying, const Measures& measures, const Filters& filters,
               std::span<const Series> series, std::span<const size_t> probes,
               std::span<const double> costs, Effort& effort, Budget& budget);

  // The few likeliest, of one term, and then of two that give more than any of one.
  std::vector<Filter> Singles();
  std::vector<Filter> Pairs();
  // Whether its key's labels already tell that term's rows from the others.
  bool IsOfKey(const FilterTerm& term) const;

 private:
  // The count, and then each amount's sum and perhaps its own count.
  using Sums = std::vector<double>;
  struct Probe {
    std::vector<std::vector<uint8_t>> codes;  // For each facet, for each mix.
    Sums sums;                                // For each mix.
    size_t mix_count = 0;
  };
  // A measure of a series, as a quotient of sums.
  struct Aim {
    size_t top = 0;
    std::optional<size_t> bottom;
    double cost = 0;
  };
  struct Target {
    std::vector<Aim> aims;
    std::vector<const Series::Point*> points;  // For each probe, or null.
  };

  void MixRows(std::span<const uint32_t> rows, Probe& probe, std::vector<uint32_t>& mix_of_row);
  // For each probe, by the codes of one facet and then of the other.
  std::vector<Sums> Tabulate(size_t one, std::optional<size_t> other);
  // Adds up the slices of `table`, of that size, that `term` takes.
  void Keep(const FilterTerm& term, const std::vector<Sums>& table, size_t size,
            std::vector<Sums>& kept);
  double EvidenceOf(const std::vector<Sums>& kept);
  void Offer(Filter filter, const std::vector<Sums>& kept);
  std::vector<Filter> TakeBest();
  std::span<const FilterTerm> TermsOf(size_t facet) const;

  const Keying& keying_;
  const Filters& filters_;
  std::span<const double> costs_;
  Effort& effort_;
  Charge charge_;
  size_t width_ = 1;
  std::vector<Probe> probes_;
  std::vector<Target> targets_;
  double to_beat_ = 0;
  double most_evidence_ = 0;
  std::vector<std::pair<double, Filter>> offers_;
};

}  // namespace tablecheck::report
