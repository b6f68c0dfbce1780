#include "core/check/summary/key_search.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <tuple>

#include "core/base/names.h"
#include "core/engine/functions/comparisons.h"
#include "core/engine/key_table.h"

namespace tablecheck::query {
namespace {

using Columns = std::vector<size_t>;

// One side's rows, in the types in which they are compared.
struct SideOfDiff {
  size_t row_count = 0;
  std::vector<Vector> columns;
};

// Two rows of one side that share a key.
struct Clash {
  // The place in the pool of the first column that tells them apart. Past its end if none does.
  size_t remedy = 0;
};

class KeySearch {
 public:
  KeySearch(const Comparer& comparer, const Differences& differences)
      : comparer_(comparer),
        claims_(differences.unexpected),
        rows_(differences.missing),
        longer_{comparer.answer().result.count},
        shorter_{comparer.claim().row_count} {
    for (const auto& [claim, row] : differences.changed) {
      claims_.insert(std::ranges::lower_bound(claims_, claim), claim);
      rows_.insert(std::ranges::lower_bound(rows_, row), row);
    }
    for (const ColumnPair& column : comparer.columns()) {
      longer_.columns.push_back(column.equated().computed);
      shorter_.columns.push_back(column.equated().claimed.values);
    }
    if (longer_.row_count < shorter_.row_count) std::swap(longer_, shorter_);
  }

  absl::StatusOr<Pairing> Run() {
    const std::vector<ColumnPair>& columns = comparer_.columns();
    if (longer_.row_count < 2 || shorter_.row_count == 0 ||
        std::ranges::any_of(columns, &ColumnPair::has_bounds)) {
      return Pairing();
    }
    pool_ = ByLikelihoodOfKey(columns);
    const Columns all = pool_;
    // The likeliest key may have been damaged itself, or numbered anew.
    constexpr int kMaxKeysTried = 4;
    Candidate best;
    for (int i = 0; i < kMaxKeysTried; ++i) {
      TC_ASSIGN_OR_RETURN(const Columns key, FirstKey());
      if (key.empty()) break;
      TC_ASSIGN_OR_RETURN(Candidate next, PairBy(key, /*is_key=*/true));
      // Rows may be told apart by a column that the two sides share no value of.
      const bool links_sides =
          next.pair_count() > 0 || rows_.size() < comparer_.answer().result.count;
      if (links_sides && (i == 0 || Beats(next, best))) best = std::move(next);
      // Of several columns that leave rows unpaired, one may be damaged in just those rows.
      const bool is_settled = best.pairing.columns.size() == 1 || best.pair_count() == most_pairs();
      if (most_pairs() == 0 || (is_settled && IsConvincing(best))) return std::move(best.pairing);
      TC_ASSIGN_OR_RETURN(const size_t weakest, LeastShared(key));
      std::erase(pool_, weakest);
    }
    // A few rows that were dropped may well agree in most columns with a few that were added.
    constexpr size_t kFewRows = 20;
    if (most_pairs() == 0 || (best.pairing.columns.size() == 1 && most_pairs() < kFewRows)) {
      return std::move(best.pairing);
    }
    Columns agreeing;
    for (const size_t column : all) {
      TC_ASSIGN_OR_RETURN(const Matching matching, Match({column}));
      if (matching.size == most_pairs()) agreeing.push_back(column);
    }
    if (agreeing.empty() || agreeing.size() == all.size()) return std::move(best.pairing);
    TC_ASSIGN_OR_RETURN(Candidate loose, PairBy(agreeing, /*is_key=*/false));
    return std::move(IsConvincing(loose) && Beats(loose, best) ? loose.pairing : best.pairing);
  }

 private:
  struct Candidate {
    size_t pair_count() const { return pairing.differences.changed.size(); }

    Pairing pairing;
    // In the rows that it pairs.
    int64_t same_cells = 0;
    int64_t wrong_cells = 0;
  };

  size_t most_pairs() const { return std::min(claims_.size(), rows_.size()); }

  // It pairs most of the rows that could be, and those are alike.
  bool IsConvincing(const Candidate& candidate) const {
    return 2 * candidate.pair_count() > most_pairs() &&
           candidate.same_cells >= candidate.wrong_cells;
  }
  bool Beats(const Candidate& one, const Candidate& other) const {
    return IsConvincing(one) && one.same_cells > other.same_cells;
  }

  // Of those rows, which have the keys of those earlier ones. A copy of a whole row is no clash.
  absl::StatusOr<std::optional<Clash>> ClashAmong(const SideOfDiff& side, Selection rows,
                                                  Selection earlier) const {
    std::optional<Clash> clash;
    for (size_t i = 0; i < side.columns.size() && !rows.empty(); ++i) {
      TC_ASSIGN_OR_RETURN(const Vector same,
                          AreSame(side.columns[i].Gather(rows), side.columns[i].Gather(earlier)));
      if (std::ranges::count(same.Get<uint8_t>(), 0) == 0) continue;
      const size_t place = std::ranges::find(pool_, i) - pool_.begin();
      if (!clash || place < clash->remedy) clash = {place};
    }
    return clash;
  }

  // It stops at the first, so only a key that serves costs a whole pass.
  absl::StatusOr<std::optional<Clash>> FirstClash(const SideOfDiff& side,
                                                  const Columns& key) const {
    Budget& budget = comparer_.job().budget();
    KeyTable keys(key.size(), budget);
    Array<uint32_t> first_rows(budget);
    for (size_t start = 0; start < side.row_count; start += kBatchRows) {
      TC_RETURN_IF_ERROR(Work::Check());
      const size_t size = std::min(kBatchRows, side.row_count - start);
      std::vector<Vector> values;
      values.reserve(key.size());
      for (const size_t column : key) values.push_back(side.columns[column].Slice(start, size));
      Buffer<uint32_t> ids(size);
      TC_RETURN_IF_ERROR(keys.Intern(values, size, ids.data()));
      TC_RETURN_IF_ERROR(first_rows.GrowTo(keys.size(), kNone));
      std::vector<uint32_t> repeats;
      std::vector<uint32_t> earlier;
      for (size_t i = 0; i < size; ++i) {
        if (first_rows[ids[i]] == kNone) {
          first_rows[ids[i]] = start + i;
        } else {
          repeats.push_back(start + i);
          earlier.push_back(first_rows[ids[i]]);
        }
      }
      TC_ASSIGN_OR_RETURN(const std::optional<Clash> clash, ClashAmong(side, repeats, earlier));
      if (clash) return clash;
    }
    return std::nullopt;
  }

  // A key need serve only one side, since repeating it may be the other's very fault. But what
  // serves a far shorter side proves little.
  absl::StatusOr<std::optional<Clash>> FirstClash(const Columns& key) const {
    TC_ASSIGN_OR_RETURN(const std::optional<Clash> one, FirstClash(longer_, key));
    if (!one || shorter_.row_count < 2 || 2 * shorter_.row_count < longer_.row_count) return one;
    TC_ASSIGN_OR_RETURN(const std::optional<Clash> other, FirstClash(shorter_, key));
    if (!other) return other;
    return Clash{std::min(one->remedy, other->remedy)};
  }

  // Takes columns from the pool as clashes call for them, and then drops those that it can do
  // without. Empty if it would take too many.
  absl::StatusOr<Columns> FirstKey() const {
    constexpr size_t kMaxGathered = 12;
    constexpr size_t kMaxKeyColumns = 5;
    Columns key;
    while (true) {
      TC_ASSIGN_OR_RETURN(const std::optional<Clash> clash, FirstClash(key));
      if (!clash) break;
      if (clash->remedy == pool_.size() || key.size() == kMaxGathered) return Columns();
      key.push_back(pool_[clash->remedy]);
    }
    // The last one was needed by all the others together.
    for (size_t i = key.empty() ? 0 : key.size() - 1; i-- > 0;) {
      Columns fewer = key;
      fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(i));
      TC_ASSIGN_OR_RETURN(const std::optional<Clash> clash, FirstClash(fewer));
      if (!clash) key = std::move(fewer);
    }
    const bool is_whole_row = key.size() > 1 && key.size() == comparer_.columns().size();
    return key.size() > kMaxKeyColumns || is_whole_row ? Columns() : key;
  }

  absl::StatusOr<Matching> Match(const Columns& key) const {
    std::vector<ColumnPair> columns;
    columns.reserve(key.size());
    for (const size_t i : key) columns.push_back(comparer_.columns()[i].WithoutCloseness());
    const Result& result = comparer_.answer().result;
    Job& job = comparer_.job();
    TC_ASSIGN_OR_RETURN(Matching matching,
                        Matching::Empty(comparer_.claim().row_count, result.count, job.budget()));
    TC_RETURN_IF_ERROR(MatchRows(columns, claims_, rows_, result, Ranks::kIgnored, matching, job));
    return matching;
  }

  absl::StatusOr<Candidate> PairBy(Columns key, bool is_key) const {
    TC_ASSIGN_OR_RETURN(const Matching matching, Match(key));
    std::ranges::sort(key);
    Candidate candidate{{std::move(key), is_key}};
    Differences& found = candidate.pairing.differences;
    const std::vector<ColumnPair>& columns = comparer_.columns();
    found.changed.reserve(matching.size);
    for (const uint32_t claim : claims_) {
      if (matching.row_of[claim] == kNone) {
        found.unexpected.push_back(claim);
      } else {
        found.changed.emplace_back(claim, matching.row_of[claim]);
      }
    }
    std::ranges::copy_if(rows_, std::back_inserter(found.missing),
                         [&](uint32_t row) { return matching.claim_of[row] == kNone; });
    TC_ASSIGN_OR_RETURN(candidate.wrong_cells, comparer_.CountWrongCells(found.changed));
    candidate.same_cells = std::ssize(found.changed) * std::ssize(columns) - candidate.wrong_cells;
    // A verdict rests on wrong cells, so a pairing that hid them would be worse than none.
    if (candidate.wrong_cells < std::ssize(found.changed)) return Candidate();
    return candidate;
  }

  // The column of which the rows that differ share the fewest values.
  absl::StatusOr<size_t> LeastShared(const Columns& key) const {
    std::pair<size_t, size_t> least(SIZE_MAX, key[0]);
    for (size_t i = 0; i < key.size() && key.size() > 1; ++i) {
      TC_ASSIGN_OR_RETURN(const Matching matching, Match({key[i]}));
      if (matching.size <= least.first) least = {matching.size, key[i]};
    }
    return least.second;
  }

  const Comparer& comparer_;
  // Those that have no equal on the other side.
  std::vector<uint32_t> claims_;
  std::vector<uint32_t> rows_;
  SideOfDiff longer_;
  SideOfDiff shorter_;
  Columns pool_;  // Those that a key may yet be made of, the likeliest first.
};

}  // namespace

absl::StatusOr<Pairing> FindKey(const Comparer& comparer, const Differences& differences) {
  return KeySearch(comparer, differences).Run();
}

std::vector<size_t> ByLikelihoodOfKey(std::span<const ColumnPair> columns) {
  const auto rank = [&](size_t i) {
    const ColumnPair& column = columns[i];
    const std::string name = PlainName(column.computed().name);
    const bool is_measure =
        column.has_numbers() &&
        std::max(column.equated().computed.scale, column.equated().claimed.values.scale) > 0;
    return std::tuple(name != "id", is_measure,
                      column.computed().position + column.claimed().position, name);
  };
  std::vector<size_t> order(columns.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, rank);
  return order;
}

}  // namespace tablecheck::query
