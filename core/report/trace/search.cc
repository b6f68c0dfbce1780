#include "core/report/trace/search.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/report/trace/filter_search.h"

namespace tablecheck::report {
namespace {

const double kProof = std::log(1e6);
// How much better than luck a further term must do, to take the blame off a figure.
const double kLeastGain = std::log(1e3);
// Of no filter, of one term and of two.
const std::array kCostOfSize = {std::log(2.0), std::log(3.0), std::log(6.0)};

constexpr std::string_view kRivalDoubt = "queries that are about as simple differ on it";
constexpr std::string_view kBoundDoubt =
    "a query gives the rest of its block, and the search for one that gives all ended at its bound";
constexpr std::string_view kNearDoubt =
    "a query gives the rest of its block and nearly this, as a filter of a few rows would";

struct Outcome {
  const Series::Point* point = nullptr;
  Estimate estimate;
  bool is_given = false;
};

std::map<FigureId, Outcome> OutcomesOf(const Hypothesis& hypothesis) {
  std::map<FigureId, Outcome> outcomes;
  for (const Match& match : hypothesis.matches) {
    for (size_t i = 0; i < match.estimates.size(); ++i) {
      const Series::Point& point = match.series->points[i];
      outcomes[point.figure] = {&point, match.estimates[i], match.Gives(i)};
    }
  }
  return outcomes;
}

// A sample of a small group may by chance be just the rows that a loose filter keeps, and then has
// all of its figures.
double EvidenceOfRows(const Filter& filter, std::span<const uint32_t> rows) {
  if (std::ranges::all_of(filter, &FilterTerm::is_equality)) return INFINITY;
  constexpr size_t kManyRows = 5000;
  if (rows.size() > kManyRows) return INFINITY;
  double evidence = 0;
  for (const uint32_t row : rows) {
    const auto is_dropped_by = [&](bool is_equality) {
      return std::ranges::any_of(filter, [&](const FilterTerm* term) {
        return term->is_equality == is_equality && !term->Takes(row);
      });
    };
    if (!is_dropped_by(true)) evidence -= std::log(is_dropped_by(false) ? 0.2 : 0.8);
  }
  return evidence;
}

double WholeCostOf(const Hypothesis& hypothesis) {
  double cost = 0;
  for (const Match& match : hypothesis.matches) cost += match.cost;
  return hypothesis.cost + cost / static_cast<double>(hypothesis.matches.size());
}

}  // namespace

size_t Hypothesis::hits() const {
  size_t count = 0;
  for (const Match& match : matches) count += match.estimates.size() - match.misses;
  return count;
}

size_t Hypothesis::misses() const {
  size_t count = 0;
  for (const Match& match : matches) count += match.misses;
  return count;
}

Search::Search(const Report& report, const Block& block, std::span<const FigureId> wanted,
               const std::vector<bool>& is_derived, std::deque<Space>& spaces, Effort& effort,
               Budget& budget)
    : report_(report),
      block_(block),
      wanted_(wanted),
      is_derived_(is_derived),
      spaces_(spaces),
      effort_(effort),
      charge_(budget) {}

double Search::CostOf(const Reading& reading, const Filter& filter) const {
  const Space& space = *reading.space;
  double cost = kCostOfSize[filter.size()];
  for (const FilterTerm* term : filter) {
    cost += reading.term_costs[term - space.filters.terms.data()];
  }
  if (std::ranges::count(space.known_filters, filter) > 0) {
    cost = std::min(cost, std::log(4.0 * static_cast<double>(space.known_filters.size())));
  }
  return cost + std::log(static_cast<double>(keying_count_));
}

bool Search::IsProven(const Hypothesis& hypothesis, const Reading& reading) const {
  Evidence evidence;
  double cost = hypothesis.cost;
  double freedom = 0;
  for (const Match& match : hypothesis.matches) {
    const double before = evidence.against_random;
    evidence.Add(match);
    // A series that only repeats another's numbers has been judged by itself.
    cost += std::min(match.cost, evidence.against_random - before);
    freedom +=
        static_cast<double>(match.misses) * std::log(static_cast<double>(match.estimates.size()));
  }
  if (evidence.against_random - cost < kProof) return false;
  // Only a term that keeps most rows has a part of a table look like another sample of it.
  const Space& space = *reading.space;
  for (const FilterTerm* term : hypothesis.filter) {
    if (!term->is_equality) freedom += reading.term_costs[term - space.filters.terms.data()];
  }
  // What another sample has in common with all of the table is right all the same.
  const bool gives_all =
      freedom == 0 && hypothesis.misses() == 0 &&
      std::ranges::all_of(reading.series, [&](const Series& each) {
        return each.is_derived || std::ranges::count(hypothesis.matches, &each, &Match::series) > 0;
      });
  double against_sample = 0;
  for (const auto& [group, own] : evidence.against_sample) {
    against_sample += std::min(own, EvidenceOfRows(hypothesis.filter, reading.keying.rows[group]));
  }
  return gives_all || against_sample - freedom >= kProof;
}

void Search::Try(Reading& reading, const Filter& filter, bool skips_sums) {
  Trial trial(reading.keying, reading.space->measures, filter, effort_);
  const auto is_promising = [&](const Series& series) {
    return !series.is_derived && Match::Best(series, trial, effort_, /*skips_sums=*/true);
  };
  if (skips_sums && std::ranges::none_of(reading.series, is_promising)) return;
  Hypothesis hypothesis{reading.space, &reading.keying, filter, {}, CostOf(reading, filter)};
  const bool are_all_derived = std::ranges::all_of(reading.series, &Series::is_derived);
  for (const bool takes_derived : {false, true}) {
    if (takes_derived && hypothesis.matches.empty() && !are_all_derived) return;
    for (const Series& series : reading.series) {
      if (series.is_derived != takes_derived) continue;
      if (std::optional<Match> match = Match::Best(series, trial, effort_)) {
        hypothesis.matches.push_back(*std::move(match));
      }
    }
  }
  if (hypothesis.matches.empty()) return;
  hypothesis.is_proven = IsProven(hypothesis, reading);
  // One that gives all that the best so far does, and more, has its proof too.
  if (!hypothesis.is_proven &&
      (!best_ || hypothesis.misses() > 0 || hypothesis.hits() <= best_->hits())) {
    return;
  }
  std::ranges::sort(hypothesis.matches, {}, [](const Match& match) { return match.series->index; });
  hypothesis.has_other_rows = !trial.RowsOf(reading.keying.rows.size() - 1).empty();
  proven_.push_back(std::move(hypothesis));
  Choose();
}

// From the simplest on, one replaces another only if what more it gives is no luck.
void Search::Choose() {
  std::ranges::stable_sort(proven_, {}, [](const Hypothesis& each) {
    return std::pair(!each.is_proven, WholeCostOf(each));
  });
  best_ = proven_[0];
  for (const Hypothesis& rival : std::span(proven_).subspan(1)) {
    if (rival.hits() < best_->hits()) continue;
    const std::map<FigureId, Outcome> own = OutcomesOf(*best_);
    const double extra_cost = WholeCostOf(rival) - WholeCostOf(*best_);
    double gain = 0;
    std::vector<FigureId> disputed;
    for (const auto& [id, theirs] : OutcomesOf(rival)) {
      const auto ours = own.find(id);
      const Rough& shown = theirs.point->shown;
      if (ours == own.end()) {
        gain += theirs.is_given ? theirs.point->evidence : 0;
      } else if (!ours->second.is_given && theirs.is_given) {
        gain +=
            std::min(theirs.point->evidence,
                     std::log1p(std::abs(ours->second.estimate.value - shown.value) / shown.reach));
        disputed.push_back(id);
      }
    }
    if (rival.hits() > best_->hits() && (extra_cost < 1 || !(gain < extra_cost + kLeastGain))) {
      best_ = rival;
    } else if (rival.misses() == 0 || extra_cost < 1) {
      for (const FigureId id : disputed) best_->doubts[id] = kRivalDoubt;
    }
  }
}

// Those that the best query so far misses, and then the smallest.
std::vector<size_t> Search::ProbesOf(const Reading& reading) const {
  constexpr size_t kProbeCount = 3;
  std::vector<size_t> probes;
  const auto add = [&](size_t group, size_t most) {
    if (probes.size() < most && std::ranges::count(probes, group) == 0) probes.push_back(group);
  };
  for (const auto& [id, outcome] : best_ ? OutcomesOf(*best_) : std::map<FigureId, Outcome>()) {
    if (!outcome.is_given) add(outcome.point->group, kProbeCount - 1);
  }
  for (const Series& series : reading.series) {
    // A group of a few rows has its figures under too many filters, so it comes last.
    constexpr size_t kFewRows = 30;
    for (const Series::Point& point : series.points) {
      if (reading.keying.rows[point.group].size() >= kFewRows) add(point.group, kProbeCount);
    }
    for (const Series::Point& point : series.points | std::views::reverse) {
      add(point.group, kProbeCount);
    }
  }
  return probes;
}

void Search::SeekFilters() {
  enum Stage : uint8_t { kSingles, kPairs, kOtherAggregates };
  std::map<const Reading*, FilterSearch> searches;
  for (const Stage stage : {kSingles, kPairs, kOtherAggregates}) {
    for (Reading& reading : readings_) {
      if (is_over()) return;
      if ((best_ && best_->keying != &reading.keying) ||
          std::ranges::all_of(reading.series, &Series::is_derived)) {
        continue;
      }
      const Space& space = *reading.space;
      // Only the one in hand is kept, since each may be large.
      if (!searches.contains(&reading)) searches.clear();
      const auto [entry, is_new] = searches.try_emplace(
          &reading, reading.keying, space.measures, space.filters, reading.series,
          ProbesOf(reading), reading.term_costs, effort_, charge_.budget());
      FilterSearch& search = entry->second;
      if (stage == kOtherAggregates) {
        // No sums tell of these, so each term is tried, with a share of the effort.
        const double floor =
            effort_.left() * (1 - 0.5 / static_cast<double>(best_ ? 1 : readings_.size()));
        for (const bool is_equality : {true, false}) {
          for (const FilterTerm& term : space.filters.terms) {
            if (term.is_equality != is_equality || !term.may_pair || search.IsOfKey(term) ||
                effort_.left() < floor || is_over()) {
              continue;
            }
            Try(reading, {&term}, /*skips_sums=*/true);
          }
        }
        continue;
      }
      if (stage == kPairs && is_new) search.Singles();
      for (const Filter& filter : stage == kSingles ? search.Singles() : search.Pairs()) {
        if (!is_over()) Try(reading, filter);
      }
    }
  }
}

void Search::DoubtMisses() {
  for (const auto& [id, outcome] : OutcomesOf(*best_)) {
    if (outcome.is_given) continue;
    const Rough& shown = outcome.point->shown;
    const bool is_near = std::abs(outcome.estimate.value - shown.value) < 4 * shown.reach &&
                         100 * shown.reach > outcome.estimate.noise;
    if (is_near) best_->doubts.try_emplace(id, kNearDoubt);
    if (effort_.is_spent()) best_->doubts.try_emplace(id, kBoundDoubt);
  }
}

absl::StatusOr<std::optional<Hypothesis>> Search::Run(bool seeks_filters) {
  for (Space& space : spaces_) {
    for (Keying& keying : Keying::AllOf(space.view, block_, wanted_)) {
      readings_.push_back({&space, std::move(keying)});
    }
  }
  // A table that has the labels comes before one that does not.
  std::ranges::stable_sort(readings_, std::greater(),
                           [](const Reading& each) { return each.keying.keys.size(); });
  keying_count_ = readings_.size();
  for (Reading& reading : readings_) {
    if (effort_.is_spent() || (best_ && best_->hits() == wanted_.size())) break;
    effort_.Spend(10.0 * static_cast<double>(reading.space->view.row_count));
    TC_RETURN_IF_ERROR(reading.keying.SortRows(charge_));
    reading.series =
        Series::AllOf(report_, block_, reading.keying, reading.space->measures, is_derived_);
    const std::vector<std::string>& names = reading.keying.arranged.series;
    reading.term_costs = reading.space->filters.CostsFor(
        absl::StrCat(block_.caption, " ", absl::StrJoin(names, " ")));
    for (const Filter& filter : reading.space->known_filters) {
      if (!is_over()) Try(reading, filter);
    }
    Try(reading, {});
    if (is_over() && best_ && best_->matches.size() == reading.series.size()) break;
  }
  if (seeks_filters) SeekFilters();
  if (!best_ || (!seeks_filters && best_->misses() > 0)) return std::nullopt;
  DoubtMisses();
  return std::move(best_);
}

}  // namespace tablecheck::report
