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
  static SideOfDiff Of(const Comparer& comparer, bool is_claim) {
    SideOfDiff side{is_claim ? comparer.claim().row_count : comparer.answer().result.count,
                    is_claim ? comparer.claim().row_numbers : comparer.answer().row_numbers};
    side.columns.reserve(comparer.columns().size());
    for (const ColumnPair& column : comparer.columns()) {
      side.columns.push_back(is_claim ? column.equated().claimed.values
                                      : column.equated().computed);
    }
    return side;
  }

  size_t BatchOf(size_t row) const { return numbers.Of(row) / kBatchRows; }

  size_t row_count = 0;
  RowNumbers numbers;
  std::vector<Vector> columns;
};

// Two rows of one side that share a key.
struct Clash {
  auto operator<=>(const Clash&) const = default;

  size_t batch = 0;  // Of the later row, in the whole side.
  // The place in the pool of the first column that tells them apart. Past its end if none does.
  size_t remedy = 0;
};

absl::StatusOr<Matching> MatchBy(const Comparer& comparer, const UnequalRows& unequal,
                                 const Columns& key) {
  std::vector<ColumnPair> columns;
  columns.reserve(key.size());
  for (const size_t i : key) columns.push_back(comparer.columns()[i].WithoutCloseness());
  const Result& result = comparer.answer().result;
  Job& job = comparer.job();
  TC_ASSIGN_OR_RETURN(Matching matching,
                      Matching::Empty(comparer.claim().row_count, result.count, job.budget()));
  TC_RETURN_IF_ERROR(
      MatchRows(columns, unequal.claims, unequal.rows, result, Ranks::kIgnored, matching, job));
  return matching;
}

class KeySearch {
 public:
  explicit KeySearch(const KeylessDiff& diff)
      : diff_(diff),
        comparer_(diff.first_rows),
        longer_count_(std::max(diff.row_count, diff.claim_count)),
        shorter_count_(std::min(diff.row_count, diff.claim_count)) {}

  absl::StatusOr<Pairing> Run() {
    const std::vector<ColumnPair>& columns = comparer_.columns();
    if (longer_count_ < 2 || shorter_count_ == 0 ||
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
      TC_ASSIGN_OR_RETURN(Candidate next, TryKey(key, /*is_key=*/true));
      // Rows may be told apart by a column that the two sides share no value of.
      const bool links_sides = next.pair_count > 0 || diff_.unequal_row_count < diff_.row_count;
      if (links_sides && (i == 0 || Beats(next, best))) best = std::move(next);
      // Of several columns that leave rows unpaired, one may be damaged in just those rows.
      const bool is_settled = best.pairing.columns.size() == 1 || best.pair_count == most_pairs();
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
      TC_ASSIGN_OR_RETURN(const size_t count, CountShared(column));
      if (count == most_pairs()) agreeing.push_back(column);
    }
    if (agreeing.empty() || agreeing.size() == all.size()) return std::move(best.pairing);
    TC_ASSIGN_OR_RETURN(Candidate loose, TryKey(agreeing, /*is_key=*/false));
    return std::move(IsConvincing(loose) && Beats(loose, best) ? loose.pairing : best.pairing);
  }

 private:
  struct Candidate {
    Pairing pairing;
    size_t pair_count = 0;
    // In the rows that it pairs.
    int64_t same_cells = 0;
    int64_t wrong_cells = 0;
  };

  size_t most_pairs() const { return std::min(diff_.unequal_claim_count, diff_.unequal_row_count); }

  // It pairs most of the rows that could be, and those are alike.
  bool IsConvincing(const Candidate& candidate) const {
    return 2 * candidate.pair_count > most_pairs() && candidate.same_cells >= candidate.wrong_cells;
  }
  bool Beats(const Candidate& one, const Candidate& other) const {
    return IsConvincing(one) && one.same_cells > other.same_cells;
  }

  // Of those rows, which have the keys of those earlier ones. A copy of a whole row is no clash.
  absl::Status FindClashAmong(const SideOfDiff& side, Selection rows, Selection earlier,
                              std::optional<Clash>& first) const {
    for (size_t i = 0; i < side.columns.size() && !rows.empty(); ++i) {
      TC_ASSIGN_OR_RETURN(const Vector same,
                          AreSame(side.columns[i].Gather(rows), side.columns[i].Gather(earlier)));
      const size_t at = std::ranges::find(same.Get<uint8_t>(), 0) - same.Get<uint8_t>().begin();
      if (at == rows.size()) continue;
      const size_t place = std::ranges::find(pool_, i) - pool_.begin();
      const Clash clash{side.BatchOf(rows[at]), place};
      first = std::min(first.value_or(clash), clash);
    }
    return absl::OkStatus();
  }

  // It stops at the first, so only a key that serves costs a whole pass.
  absl::Status FindClash(const SideOfDiff& side, const Columns& key,
                         std::optional<Clash>& first) const {
    Budget& budget = comparer_.job().budget();
    KeyTable keys(key.size(), budget);
    Array<uint32_t> first_rows(budget);
    for (size_t start = 0; start < side.row_count; start += kBatchRows) {
      if (first && first->batch < side.BatchOf(start)) break;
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
      TC_RETURN_IF_ERROR(FindClashAmong(side, repeats, earlier, first));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<Clash>> FirstClash(bool is_claim, const Columns& key) const {
    std::optional<Clash> first;
    const auto search = [&](const Comparer& part) {
      return FindClash(SideOfDiff::Of(part, is_claim), key, first);
    };
    TC_RETURN_IF_ERROR(search(comparer_));
    if (!first && diff_.for_each_part) TC_RETURN_IF_ERROR(diff_.for_each_part(key, search));
    return first;
  }

  // A key need serve only one side, since repeating it may be the other's very fault. But what
  // serves a far shorter side proves little.
  absl::StatusOr<std::optional<Clash>> FirstClash(const Columns& key) const {
    const bool is_claim_longer = diff_.row_count < diff_.claim_count;
    TC_ASSIGN_OR_RETURN(const std::optional<Clash> one, FirstClash(is_claim_longer, key));
    if (!one || shorter_count_ < 2 || 2 * shorter_count_ < longer_count_) return one;
    TC_ASSIGN_OR_RETURN(const std::optional<Clash> other, FirstClash(!is_claim_longer, key));
    if (!other) return other;
    return Clash{.remedy = std::min(one->remedy, other->remedy)};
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

  // How many of the rows that differ it would pair.
  absl::StatusOr<size_t> CountShared(size_t column) const {
    size_t count = 0;
    const auto add = [&](const Comparer& part, const UnequalRows& unequal) -> absl::Status {
      TC_ASSIGN_OR_RETURN(const Matching matching, MatchBy(part, unequal, {column}));
      count += matching.size;
      return absl::OkStatus();
    };
    TC_RETURN_IF_ERROR(diff_.for_each_unequal({column}, add));
    return count;
  }

  absl::StatusOr<Candidate> TryKey(Columns key, bool is_key) const {
    std::ranges::sort(key);
    Candidate candidate{{key, is_key}};
    const auto add = [&](const Comparer& part, const UnequalRows& unequal) -> absl::Status {
      TC_ASSIGN_OR_RETURN(Differences found, PairBy(part, unequal, key));
      TC_ASSIGN_OR_RETURN(const int64_t wrong_cells, part.CountWrongCells(found.changed));
      candidate.pair_count += found.changed.size();
      candidate.wrong_cells += wrong_cells;
      if (!diff_.for_each_part) candidate.pairing.differences = std::move(found);
      return absl::OkStatus();
    };
    TC_RETURN_IF_ERROR(diff_.for_each_unequal(key, add));
    const auto pair_count = static_cast<int64_t>(candidate.pair_count);
    candidate.same_cells = pair_count * std::ssize(comparer_.columns()) - candidate.wrong_cells;
    // A verdict rests on wrong cells, so a pairing that hid them would be worse than none.
    if (candidate.wrong_cells < pair_count) return Candidate();
    return candidate;
  }

  // The column of which the rows that differ share the fewest values.
  absl::StatusOr<size_t> LeastShared(const Columns& key) const {
    std::pair<size_t, size_t> least(SIZE_MAX, key[0]);
    for (size_t i = 0; i < key.size() && key.size() > 1; ++i) {
      TC_ASSIGN_OR_RETURN(const size_t count, CountShared(key[i]));
      if (count <= least.first) least = {count, key[i]};
    }
    return least.second;
  }

  const KeylessDiff& diff_;
  const Comparer& comparer_;
  size_t longer_count_;
  size_t shorter_count_;
  Columns pool_;  // Those that a key may yet be made of, the likeliest first.
};

}  // namespace

UnequalRows UnequalRows::Of(const Differences& differences) {
  UnequalRows unequal{differences.unexpected, differences.missing};
  for (const auto& [claim, row] : differences.changed) {
    unequal.claims.insert(std::ranges::lower_bound(unequal.claims, claim), claim);
    unequal.rows.insert(std::ranges::lower_bound(unequal.rows, row), row);
  }
  return unequal;
}

UnequalRows UnequalRows::AllOf(const Comparer& comparer) {
  UnequalRows all{std::vector<uint32_t>(comparer.claim().row_count),
                  std::vector<uint32_t>(comparer.answer().result.count)};
  std::iota(all.claims.begin(), all.claims.end(), 0);
  std::iota(all.rows.begin(), all.rows.end(), 0);
  return all;
}

absl::StatusOr<Pairing> FindKey(const KeylessDiff& diff) { return KeySearch(diff).Run(); }

absl::StatusOr<Pairing> FindKey(const Comparer& comparer, const Differences& differences) {
  const UnequalRows unequal = UnequalRows::Of(differences);
  return FindKey({.first_rows = comparer,
                  .row_count = comparer.answer().result.count,
                  .claim_count = comparer.claim().row_count,
                  .unequal_row_count = unequal.rows.size(),
                  .unequal_claim_count = unequal.claims.size(),
                  .for_each_unequal = [&](const Columns& /*key*/, KeylessDiff::VisitUnequal visit) {
                    return visit(comparer, unequal);
                  }});
}

absl::StatusOr<Differences> PairBy(const Comparer& comparer, const UnequalRows& unequal,
                                   const std::vector<size_t>& key) {
  TC_ASSIGN_OR_RETURN(const Matching matching, MatchBy(comparer, unequal, key));
  Differences found;
  found.changed.reserve(matching.size);
  for (const uint32_t claim : unequal.claims) {
    if (matching.row_of[claim] == kNone) {
      found.unexpected.push_back(claim);
    } else {
      found.changed.emplace_back(claim, matching.row_of[claim]);
    }
  }
  std::ranges::copy_if(unequal.rows, std::back_inserter(found.missing),
                       [&](uint32_t row) { return matching.claim_of[row] == kNone; });
  return found;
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
