#include "core/report/trace/series.h"

#include <algorithm>

namespace tablecheck::report {
namespace {

// A normal density is at most 1 over this many deviations.
constexpr double kWidthOfNormal = 2.5;
// How sure it must be that a series is one measure and not another, once its block is proven.
const double kLeastEvidenceOfSeries = std::log(50.0);
constexpr size_t kProbes = 3;

double EvidenceOf(const Rough& shown, double spread) {
  const double reach = shown.reach + 1e-12 * std::abs(shown.value);
  return std::max(0.0, std::log(kWidthOfNormal * spread / (2 * reach)));
}

// The largest figure might have been any of its size, and the rest any that are as near to each
// other.
void WeighPoints(std::vector<Series::Point>& points) {
  std::vector<double> values;
  values.reserve(points.size());
  for (const Series::Point& point : points) values.push_back(point.shown.value);
  std::ranges::sort(values);
  const double spread = (values[values.size() * 3 / 4] - values[(values.size() - 1) / 4]) * 0.75;
  const auto size_of = [](const Series::Point& point) { return std::abs(point.shown.value); };
  const double largest = size_of(std::ranges::max(points, {}, size_of));
  for (Series::Point& point : points) {
    const double size = size_of(point);
    if (size > 0) {
      point.evidence = EvidenceOf(point.shown, size == largest ? size : std::min(size, spread));
    }
  }
}

}  // namespace

std::vector<Series> Series::AllOf(const Report& report, const Block& block, const Keying& keying,
                                  const Measures& measures, const std::vector<bool>& is_derived) {
  std::vector<Series> all;
  const Arrangement& arranged = keying.arranged;
  for (size_t index = 0; index < arranged.series.size(); ++index) {
    Series series{.index = index, .is_derived = true};
    for (size_t group = 0; group < arranged.groups.size(); ++group) {
      const FigureId id = arranged.figures[index][group];
      if (id == kNoFigure || !report.figures[id].is_plain()) continue;
      if (!keying.is_searched[group]) {
        if (!keying.rows[group].empty()) {
          series.totals.push_back({group, id, Rough::Of(report.figures[id])});
        }
        continue;
      }
      series.points.push_back({group, id, Rough::Of(report.figures[id])});
      series.is_derived &= is_derived[id];
    }
    if (series.points.empty()) continue;
    // A zero is given by too many measures to be a probe.
    std::ranges::stable_sort(series.points, {}, [&](const Point& point) {
      return std::pair(point.shown.value == 0, keying.rows[point.group].size());
    });
    WeighPoints(series.points);
    const bool has_own_name = arranged.series.size() > 1 || arranged.series[index] != "value";
    series.ranked = measures.RankedFor(
        has_own_name ? arranged.series[index] : block.caption.substr(0, block.caption.find('\n')),
        report.figures[series.points[0].figure].is_percent);
    all.push_back(std::move(series));
  }
  return all;
}

std::optional<Match> Match::Best(const Series& series, Trial& trial, const Effort& effort,
                                 bool skips_sums) {
  const size_t count = series.points.size();
  size_t allowed =
      series.is_derived ? 0 : std::max(count / 4, std::min<size_t>(2, (count - 1) / 2));
  // The smallest groups are the quickest to try, but those of one row may all be wrong.
  const size_t probes = count > 24 ? 2 * kProbes : kProbes;
  double most_evidence = 0;
  for (const Series::Point& point : series.points) most_evidence += point.evidence;
  std::optional<Match> best;
  size_t least_total_misses = 0;
  for (const auto& [cost, measure] : series.ranked) {
    if (effort.is_spent() || most_evidence - cost < kLeastEvidenceOfSeries) break;
    if (skips_sums && (measure->top.function <= Aggregate::Function::kAverage ||
                       cost > series.ranked[0].first + 6)) {
      continue;
    }
    Match match{&series, measure};
    for (size_t i = 0; i < count && match.misses <= allowed && (i < probes || match.misses < i);
         ++i) {
      match.estimates.push_back(trial.Of(*measure, series.points[i].group));
      match.misses += match.Gives(i) ? 0 : 1;
    }
    if (match.estimates.size() < count || match.misses > allowed) continue;
    match.cost = cost;
    for (size_t i = 0; i < match.misses; ++i) {
      match.cost += std::log(static_cast<double>(count - i) / static_cast<double>(i + 1));
    }
    Evidence evidence;
    evidence.Add(match);
    if (evidence.against_random - match.cost < kLeastEvidenceOfSeries) continue;
    const size_t total_misses =
        std::ranges::count_if(series.totals, [&](const Series::Point& total) {
          return !trial.Of(*measure, total.group).Gives(total.shown);
        });
    if (match.misses + total_misses == 0) return match;
    if (best && match.misses == best->misses && total_misses >= least_total_misses) continue;
    allowed = match.misses;
    least_total_misses = total_misses;
    best = std::move(match);
  }
  return best;
}

void Evidence::Add(const Match& match) {
  for (size_t i = 0; i < match.estimates.size(); ++i) {
    const Series::Point& point = match.series->points[i];
    if (!match.Gives(i)) continue;
    if (!seen.insert(point.shown.value).second) {
      // Few measures have the same value in several groups.
      constexpr int kMaxRepeats = 6;
      if (point.shown.value != 0 && repeats++ < kMaxRepeats) against_random += 0.5;
      continue;
    }
    against_random += point.evidence;
    const Estimate& estimate = match.estimates[i];
    against_sample[point.group] +=
        std::min(EvidenceOf(point.shown, estimate.noise), std::log(estimate.odds_of_change));
  }
}

}  // namespace tablecheck::report
