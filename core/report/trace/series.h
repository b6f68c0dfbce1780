// The figures of one measure, and how strongly they speak for a query.
#pragma once

#include <map>
#include <vector>

#include "core/report/trace/trial.h"

namespace tablecheck::report {

// Evidence and costs are logs of odds.
struct Series {
  struct Point {
    size_t group = 0;
    FigureId figure = kNoFigure;
    Rough shown;
    double evidence = 0;  // Against a random number's being that close to a query's value.
  };

  // Those of a keying that have figures to search by.
  static std::vector<Series> AllOf(const Report& report, const Block& block, const Keying& keying,
                                   const Measures& measures, const std::vector<bool>& is_derived);

  size_t index = 0;           // In the arrangement.
  std::vector<Point> points;  // Those of the smallest groups first.
  std::vector<Point> totals;  // A few, to tell apart measures that agree on the rest.
  bool is_derived = false;    // The report's own arithmetic may account for it.
  std::vector<std::pair<double, const Measure*>> ranked;
};

// A measure that gives most of a series.
struct Match {
  // The one that gives most, and of those the likeliest. None if no measure gives enough.
  static std::optional<Match> Best(const Series& series, Trial& trial, const Effort& effort,
                                   bool skips_sums = false);

  bool Gives(size_t point) const { return estimates[point].Gives(series->points[point].shown); }

  const Series* series = nullptr;
  const Measure* measure = nullptr;
  std::vector<Estimate> estimates;  // For each point.
  size_t misses = 0;
  double cost = 0;  // Of the measure, and of the choice of the misses.
};

struct Evidence {
  // A number that it has been given before tells little more.
  void Add(const Match& match);

  double against_random = 0;  // That the figures are numbers of that size, and no more.
  // For each group: that they are of the same query over other rows.
  std::map<size_t, double> against_sample;
  std::set<double> seen;
  int repeats = 0;
};

}  // namespace tablecheck::report
