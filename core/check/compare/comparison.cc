#include "core/check/compare/comparison.h"

#include <algorithm>
#include <numeric>

#include "core/base/names.h"

namespace tablecheck::query {
namespace {

std::vector<uint32_t> Unpaired(const Array<uint32_t>& partners) {
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < partners.size(); ++row) {
    if (partners[row] == kNone) rows.push_back(row);
  }
  return rows;
}

}  // namespace

Comparer::Comparer(const Question& question, const Claim& claim, const Answer& answer,
                   const Closeness& closeness, Job& job)
    : result_(answer.result),
      claim_count_(claim.row_count),
      is_ordered_(answer.result.is_ordered && !question.any_order),
      is_partial_(question.partial),
      job_(job) {
  for (const ClaimedColumn& column : claim.columns) {
    const Answer::Column& computed = answer.columns[column.column];
    const bool is_key = std::ranges::count(answer.key_columns, column.column) > 0 ||
                        std::ranges::any_of(question.keys, [&](const std::string& name) {
                          return NamesAreAlike(computed.name, name);
                        });
    columns_.emplace_back(column, computed, closeness, is_key);
  }
}

std::vector<size_t> Comparer::all_columns() const {
  std::vector<size_t> all(columns_.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::vector<ColumnPair> Comparer::Only(const std::vector<size_t>& columns) const {
  std::vector<ColumnPair> some;
  some.reserve(columns.size());
  for (const size_t column : columns) some.push_back(columns_[column]);
  return some;
}

absl::StatusOr<bool> Comparer::HoldsInOrder(std::span<const ColumnPair> columns) const {
  if (claim_count_ != result_.count) return false;
  uint32_t claim = 0;
  const auto holds_here = [&](const ColumnPair& column) {
    return column.Holds(claim, result_.first + claim);
  };
  while (claim < claim_count_ && std::ranges::all_of(columns, holds_here)) {
    if (++claim % kBatchRows == 0) TC_RETURN_IF_ERROR(Work::Check());
  }
  if (claim == claim_count_) return true;
  TC_ASSIGN_OR_RETURN(Matching matching, NoPairs());
  TC_RETURN_IF_ERROR(MatchRows(columns, RowRange(0, claim_count_),
                               RowRange(0, result_.rows.row_count), result_, Ranks::kByPlace,
                               matching, job_));
  return matching.size == claim_count_;
}

absl::StatusOr<Matching> Comparer::MatchInAnyOrder(std::span<const ColumnPair> columns) const {
  const size_t row_count = result_.rows.row_count;
  TC_ASSIGN_OR_RETURN(Matching matching, NoPairs());
  if (row_count == result_.count) {
    TC_RETURN_IF_ERROR(MatchSameRows(columns, matching, job_));
    const size_t same_count = matching.size;
    TC_RETURN_IF_ERROR(MatchRows(columns, Unpaired(matching.row_of), Unpaired(matching.claim_of),
                                 result_, Ranks::kIgnored, matching, job_));
    // Otherwise a row that is the same as its claim may be needed for another claim.
    const bool is_best = same_count == 0 || matching.size == std::min(claim_count_, row_count);
    if (is_best) return matching;
    bool is_loose = false;
    for (const ColumnPair& column : columns) is_loose = is_loose || column.IsLoose();
    if (!is_loose) return matching;
    TC_ASSIGN_OR_RETURN(matching, NoPairs());
  }
  TC_RETURN_IF_ERROR(MatchRows(columns, RowRange(0, claim_count_), RowRange(0, row_count), result_,
                               row_count > result_.count ? Ranks::kByCount : Ranks::kIgnored,
                               matching, job_));
  return matching;
}

absl::StatusOr<bool> Comparer::Holds(const std::vector<size_t>& columns) const {
  if (is_ordered_) return HoldsInOrder(Only(columns));
  if (is_partial_ ? claim_count_ > result_.count : claim_count_ != result_.count) return false;
  TC_ASSIGN_OR_RETURN(const Matching matching, MatchInAnyOrder(Only(columns)));
  return matching.size == claim_count_;
}

// As few as can be: those outside a longest run of claims whose ranks never fall.
std::vector<uint32_t> Comparer::Misplaced(const Matching& matching) const {
  const auto rank_of = [&](uint32_t claim) { return result_.ranks[matching.row_of[claim]]; };
  std::vector<uint32_t> ends;  // The last claim of the best run of each length.
  std::vector<uint32_t> before(claim_count_, kNone);
  for (uint32_t claim = 0; claim < claim_count_; ++claim) {
    const size_t length =
        std::ranges::upper_bound(ends, rank_of(claim), {}, rank_of) - ends.begin();
    if (length > 0) before[claim] = ends[length - 1];
    (length < ends.size() ? ends[length] : ends.emplace_back()) = claim;
  }
  std::vector<uint32_t> misplaced;
  for (auto claim = static_cast<uint32_t>(claim_count_), kept = ends.back(); claim-- > 0;) {
    if (claim == kept) {
      kept = before[kept];
    } else {
      misplaced.push_back(claim);
    }
  }
  std::ranges::reverse(misplaced);
  return misplaced;
}

std::vector<uint32_t> Comparer::Wanted(const Matching& matching, bool with_ties) const {
  std::vector<uint32_t> rows = Unpaired(matching.claim_of);
  if (result_.rows.row_count == result_.count) return rows;
  std::vector<int64_t> lacking(result_.ranks[result_.ranks.size() - 1] + 1);
  for (size_t row = 0; row < result_.ranks.size(); ++row) {
    const bool is_own = row >= result_.first && row < result_.first + result_.count;
    lacking[result_.ranks[row]] += (is_own ? 1 : 0) - (matching.claim_of[row] != kNone ? 1 : 0);
  }
  std::erase_if(rows, [&](uint32_t row) {
    int64_t& count = lacking[result_.ranks[row]];
    if (count <= 0) return true;
    if (!with_ties) --count;
    return false;
  });
  return rows;
}

absl::StatusOr<Matching> Comparer::MatchKeys(const std::vector<size_t>& key_columns,
                                             Selection claims) const {
  TC_ASSIGN_OR_RETURN(Matching matching, NoPairs());
  TC_RETURN_IF_ERROR(MatchRows(Only(key_columns), claims, RowRange(0, result_.rows.row_count),
                               result_, Ranks::kIgnored, matching, job_));
  return matching;
}

absl::StatusOr<Differences> Comparer::Compare(const std::vector<size_t>& key_columns) const {
  Differences found;
  TC_ASSIGN_OR_RETURN(const bool holds, is_ordered_ ? HoldsInOrder(columns_) : false);
  if (holds) return found;
  TC_ASSIGN_OR_RETURN(Matching matching, MatchInAnyOrder(columns_));
  if (matching.size == claim_count_ && claim_count_ == result_.count) {
    if (is_ordered_) found.misplaced = Misplaced(matching);
    return found;
  }
  const std::vector<uint32_t> claims = Unpaired(matching.row_of);
  const std::vector<uint32_t> rows = Wanted(matching, /*with_ties=*/true);
  // With no key, only the counts or the places can say which row was meant.
  const bool is_alone = claims.size() == 1 && claim_count_ == result_.count;
  if (!key_columns.empty() || is_alone || (is_ordered_ && claim_count_ == result_.count)) {
    const Ranks ranks = key_columns.empty() && !is_alone ? Ranks::kByPlace : Ranks::kIgnored;
    TC_RETURN_IF_ERROR(MatchRows(Only(key_columns), claims, rows, result_, ranks, matching, job_));
  }
  for (const uint32_t claim : claims) {
    const uint32_t row = matching.row_of[claim];
    // A right row that is one too many of its rank has no wrong cell to show.
    if (row != kNone && !std::ranges::all_of(columns_, [&](const ColumnPair& column) {
          return column.Holds(claim, row);
        })) {
      found.changed.emplace_back(claim, row);
    } else {
      found.unexpected.push_back(claim);
    }
  }
  if (!is_partial_) found.missing = Wanted(matching, /*with_ties=*/false);
  return found;
}

}  // namespace tablecheck::query
