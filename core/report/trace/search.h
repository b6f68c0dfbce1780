// Finds the keys, the filter and the measures that give a block's figures.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "core/report/trace/series.h"

namespace tablecheck::report {

// All that can be asked of one table and those that it refers to.
struct Space {
  View view;
  Measures measures;
  Filters filters;
  std::vector<Filter> known_filters;  // Those that other blocks have.
};

struct Hypothesis {
  size_t hits() const;
  size_t misses() const;

  Space* space = nullptr;
  Keying* keying = nullptr;
  Filter filter;
  std::vector<Match> matches;
  double cost = 0;              // Of its keys and its filter.
  bool is_proven = false;       // By its own evidence.
  bool has_other_rows = false;  // Of no group that the block shows.
  // Figures that it does not give, and cannot blame, with the reason.
  std::map<FigureId, std::string_view> doubts;
};

// Of some figures of one block.
class Search {
 public:
  // All must outlive it.
  Search(const Report& report, const Block& block, std::span<const FigureId> wanted,
         const std::vector<bool>& is_derived, std::deque<Space>& spaces, Effort& effort,
         Budget& budget);

  // It borrows from this. With `seeks_filters` false, only the known ones are tried.
  absl::StatusOr<std::optional<Hypothesis>> Run(bool seeks_filters);

 private:
  struct Reading {
    Space* space = nullptr;
    Keying keying;
    std::vector<Series> series;
    std::vector<double> term_costs;
  };

  bool is_over() const { return effort_.is_spent() || (best_ && best_->misses() == 0); }
  void Try(Reading& reading, const Filter& filter, bool skips_sums = false);
  double CostOf(const Reading& reading, const Filter& filter) const;
  bool IsProven(const Hypothesis& hypothesis, const Reading& reading) const;
  void Choose();
  std::vector<size_t> ProbesOf(const Reading& reading) const;
  void SeekFilters();
  void DoubtMisses();

  const Report& report_;
  const Block& block_;
  std::span<const FigureId> wanted_;
  const std::vector<bool>& is_derived_;
  std::deque<Space>& spaces_;
  Effort& effort_;
  Charge charge_;
  std::deque<Reading> readings_;
  size_t keying_count_ = 0;
  std::vector<Hypothesis> proven_;
  std::optional<Hypothesis> best_;
};

}  // namespace tablecheck::report
