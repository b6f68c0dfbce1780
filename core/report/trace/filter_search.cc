#include "core/report/trace/filter_search.h"

#include <algorithm>

namespace tablecheck::report {
namespace {

constexpr size_t kMaxSummedAmounts = 48;
constexpr size_t kMaxSumsOfProbes = 12'000'000;
constexpr size_t kMaxMixesOfPair = 4096;
constexpr size_t kMaxOffers = 8;

}  // namespace

FilterSearch::FilterSearch(const Keying& keying, const Measures& measures, const Filters& filters,
                           std::span<const Series> series, std::span<const size_t> probes,
                           std::span<const double> costs, Effort& effort, Budget& budget)
    : keying_(keying),
      filters_(filters),
      costs_(costs),
      effort_(effort),
      charge_(budget),
      probes_(probes.size()) {
  std::vector<std::vector<uint32_t>> mixes(probes.size());
  size_t mix_count = 1;
  for (size_t i = 0; i < probes.size(); ++i) {
    MixRows(keying.rows[probes[i]], probes_[i], mixes[i]);
    mix_count += probes_[i].mix_count;
  }
  std::vector<std::pair<size_t, size_t>> slots;  // Of each amount's sum and count.
  for (const Amount& amount : measures.amounts) {
    const size_t more = amount.has_nulls ? 2 : 1;
    if (slots.size() == kMaxSummedAmounts || mix_count * (width_ + more) > kMaxSumsOfProbes ||
        !charge_.Add(mix_count * more * sizeof(double)).ok()) {
      break;
    }
    slots.emplace_back(width_, amount.has_nulls ? width_ + 1 : 0);
    width_ += more;
  }
  std::vector<Sums> whole;
  for (size_t i = 0; i < probes.size(); ++i) {
    const std::vector<uint32_t>& rows = keying.rows[probes[i]];
    probes_[i].sums.resize(probes_[i].mix_count * width_);
    for (size_t at = 0; at < rows.size() && effort_.Spend(4.0 * static_cast<double>(width_));
         ++at) {
      double* const sums = &probes_[i].sums[mixes[i][at] * width_];
      ++sums[0];
      for (size_t amount = 0; amount < slots.size(); ++amount) {
        const double value = measures.amounts[amount].At(rows[at]);
        if (std::isnan(value)) continue;
        sums[slots[amount].first] += value;
        if (slots[amount].second != 0) ++sums[slots[amount].second];
      }
    }
    Sums& sums = whole.emplace_back(width_);
    for (size_t at = 0; at < probes_[i].sums.size(); ++at) sums[at % width_] += probes_[i].sums[at];
  }
  for (const Series& each : series) {
    if (each.is_derived) continue;
    Target& target = targets_.emplace_back();
    for (const size_t group : probes) {
      const auto point = std::ranges::find(each.points, group, &Series::Point::group);
      target.points.push_back(point != each.points.end() ? &*point : nullptr);
    }
    for (const auto& [cost, measure] : each.ranked) {
      using enum Aggregate::Function;
      const auto [function, amount] = measure->top;
      if (measure->bottom || function > kAverage || (function != kRows && amount >= slots.size())) {
        continue;
      }
      target.aims.push_back(
          {function == kRows ? 0 : slots[amount].first,
           function == kAverage ? std::optional(slots[amount].second) : std::nullopt, cost});
    }
  }
  to_beat_ = EvidenceOf(whole);
}

void FilterSearch::MixRows(std::span<const uint32_t> rows, Probe& probe,
                           std::vector<uint32_t>& mix_of_row) {
  absl::flat_hash_map<uint64_t, uint32_t> mixes;
  probe.codes.resize(filters_.facets.size());
  for (const uint32_t row : rows) {
    // Two mixes that share a hash could only hide a filter.
    uint64_t hash = 0;
    for (const Facet& facet : filters_.facets) {
      hash = std::rotl((hash ^ facet.codes[row]) * 0x9E3779B97F4A7C15, 29);
    }
    const auto [mix, is_new] = mixes.try_emplace(hash, mixes.size());
    mix_of_row.push_back(mix->second);
    for (size_t i = 0; i < probe.codes.size() && is_new; ++i) {
      probe.codes[i].push_back(filters_.facets[i].codes[row]);
    }
    effort_.Spend(30.0 + 3.0 * static_cast<double>(probe.codes.size()));
  }
  probe.mix_count = mixes.size();
}

std::vector<FilterSearch::Sums> FilterSearch::Tabulate(size_t one, std::optional<size_t> other) {
  const size_t inner = other ? filters_.facets[*other].code_count : 1;
  std::vector<Sums> tables;
  for (const Probe& probe : probes_) {
    Sums& table = tables.emplace_back(filters_.facets[one].code_count * inner * width_);
    const size_t steps = probe.mix_count * (width_ / 2 + 4) + table.size();
    effort_.Spend(static_cast<double>(steps));
    for (size_t mix = 0; mix < probe.mix_count; ++mix) {
      double* __restrict const sums =
          &table[(probe.codes[one][mix] * inner + (other ? probe.codes[*other][mix] : 0)) * width_];
      const double* __restrict const own = &probe.sums[mix * width_];
      for (size_t i = 0; i < width_; ++i) sums[i] += own[i];
    }
  }
  return tables;
}

void FilterSearch::Keep(const FilterTerm& term, const std::vector<Sums>& table, size_t size,
                        std::vector<Sums>& kept) {
  kept.resize(table.size());
  effort_.Spend(static_cast<double>(table.size() * size * (term.codes.size() + 1)) / 2);
  for (size_t probe = 0; probe < table.size(); ++probe) {
    kept[probe].assign(size, 0);
    double* __restrict const sums = kept[probe].data();
    for (const uint8_t code : term.codes) {
      const double* __restrict const own = &table[probe][code * size];
      for (size_t i = 0; i < size; ++i) sums[i] += own[i];
    }
  }
}

double FilterSearch::EvidenceOf(const std::vector<Sums>& kept) {
  double evidence = 0;
  if (std::ranges::all_of(kept, [](const Sums& sums) { return sums[0] == 0; })) return evidence;
  for (const Target& target : targets_) {
    double best = 0;
    effort_.Spend(3.0 * static_cast<double>(target.aims.size() * std::min<size_t>(kept.size(), 2)));
    for (const Aim& aim : target.aims) {
      double own = -aim.cost;
      // One of the probes may be a wrong figure.
      for (size_t probe = 0, misses = 0; probe < kept.size() && misses < 2; ++probe) {
        const Series::Point* const point = target.points[probe];
        if (point == nullptr) continue;
        const double value = kept[probe][aim.top] / (aim.bottom ? kept[probe][*aim.bottom] : 1);
        if (Estimate{value}.Gives(point->shown)) {
          own += std::max(point->evidence, 1.0);
        } else if (++misses == 2) {
          own = 0;
        }
      }
      best = std::max(best, own);
    }
    evidence += best;
  }
  return evidence;
}

void FilterSearch::Offer(Filter filter, const std::vector<Sums>& kept) {
  double evidence = EvidenceOf(kept);
  if (evidence <= to_beat_ + 1e-9) return;
  most_evidence_ = std::max(most_evidence_, evidence);
  for (const FilterTerm* term : filter) evidence -= costs_[term - filters_.terms.data()];
  const auto place =
      std::ranges::upper_bound(offers_, -evidence, {}, &std::pair<double, Filter>::first);
  offers_.emplace(place, -evidence, std::move(filter));
  offers_.resize(std::min(offers_.size(), kMaxOffers));
}

std::vector<Filter> FilterSearch::TakeBest() {
  std::vector<Filter> best;
  for (auto& [score, filter] : std::exchange(offers_, {})) best.push_back(std::move(filter));
  to_beat_ = std::max(to_beat_, most_evidence_);
  return best;
}

bool FilterSearch::IsOfKey(const FilterTerm& term) const {
  return term.facet->column->data->kind != DataColumn::Kind::kDay &&
         std::ranges::count(keying_.keys, term.facet->column, &KeyChoice::column) > 0;
}

std::span<const FilterTerm> FilterSearch::TermsOf(size_t facet) const {
  const auto is_its = [&](const FilterTerm& term) { return term.facet == &filters_.facets[facet]; };
  const auto first = std::ranges::find_if(filters_.terms, is_its);
  if (first == filters_.terms.end() || IsOfKey(*first)) return {};
  return {first, std::find_if_not(first, filters_.terms.end(), is_its)};
}

std::vector<Filter> FilterSearch::Singles() {
  std::vector<Sums> kept;
  for (size_t facet = 0; facet < filters_.facets.size() && !effort_.is_spent(); ++facet) {
    const std::vector<Sums> table = Tabulate(facet, std::nullopt);
    for (const FilterTerm& term : TermsOf(facet)) {
      Keep(term, table, width_, kept);
      Offer({&term}, kept);
    }
  }
  return TakeBest();
}

std::vector<Filter> FilterSearch::Pairs() {
  std::vector<Sums> half;
  std::vector<Sums> kept;
  // The facets that have the fewest values come first, in case the search ends early.
  for (size_t one = 1; one < filters_.facets.size(); ++one) {
    for (size_t other = 0; other < one && !effort_.is_spent(); ++other) {
      const size_t inner = filters_.facets[other].code_count;
      const std::array terms = {TermsOf(one), TermsOf(other)};
      if (terms[0].empty() || terms[1].empty() ||
          filters_.facets[one].code_count * inner > kMaxMixesOfPair) {
        continue;
      }
      const std::vector<Sums> table = Tabulate(one, other);
      for (const FilterTerm& first : terms[0]) {
        if (!first.may_pair) continue;
        Keep(first, table, inner * width_, half);
        for (const FilterTerm& second : terms[1]) {
          if (!second.may_pair) continue;
          Keep(second, half, width_, kept);
          Offer({&second, &first}, kept);
        }
      }
    }
  }
  return TakeBest();
}

}  // namespace tablecheck::report
