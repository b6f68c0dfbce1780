#include "core/check/compare/comparison.h"

#include <algorithm>
#include <atomic>

#include "absl/strings/str_cat.h"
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

Comparer::Comparer(const Question& question, const Claim& claim, const Answer& answer, Job& job)
    : question_(question),
      claim_(claim),
      answer_(answer),
      result_(answer.result),
      claim_count_(claim.row_count),
      is_ordered_(answer.result.is_ordered && !question.any_order && claim.has_order),
      is_partial_(question.partial),
      job_(job) {}

absl::StatusOr<Comparer> Comparer::Of(const Question& question, const Claim& claim,
                                      const Answer& answer, Job& job, bool tells_twins,
                                      std::span<const WholeColumn> whole) {
  Comparer comparer(question, claim, answer, job);
  comparer.is_part_ = !whole.empty();
  TC_ASSIGN_OR_RETURN(comparer.keys_, comparer.NamedKeys());
  if (!claim.keys.empty()) comparer.keys_ = claim.keys;
  for (size_t i = 0; i < claim.columns.size(); ++i) {
    const Column& computed = answer.columns[claim.positions[i]];
    const bool is_key = computed.is_key || std::ranges::count(comparer.keys_, i) > 0;
    absl::StatusOr<Equated> equated =
        Equate(claim.columns[i], computed,
               {&question.reading.zone, question.closeness, is_key, question.same_columns,
                tells_twins, whole.empty() ? nullptr : &whole[i]},
               job);
    TC_RETURN_IF_ERROR(claim.Placed(i, equated.status()));
    comparer.columns_.emplace_back(claim.columns[i], computed, *std::move(equated), is_key);
  }
  comparer.lacks_key_ = comparer.keys_.empty() && question.same_columns &&
                        answer.key_columns.empty() && answer.result.ranks.empty();
  if (comparer.keys_.empty() && !comparer.lacks_key_) comparer.GuessKeys();
  return comparer.With(question.closeness);
}

Comparer Comparer::With(const Closeness& closeness) const {
  Comparer other = *this;
  other.closeness_ = closeness;
  for (ColumnPair& column : other.columns_) column.set_closeness(closeness);
  return other;
}

absl::StatusOr<std::vector<size_t>> Comparer::NamedKeys() const {
  const std::vector<Column>& columns = claim_.columns;
  std::vector<size_t> keys;
  for (const std::string& name : question_.keys) {
    auto found = std::ranges::find(columns, name, &Column::name);
    if (found == columns.end()) {
      found = std::ranges::find_if(
          columns, [&](const Column& each) { return NamesAreAlike(each.name, name); });
    }
    if (found == columns.end()) {
      return Refusal(
          kUnknownColumn, kQuestion.Member("keys").ToPointer(),
          absl::StrCat("the result and the claim do not both have a column ", Quote(name)));
    }
    keys.push_back(found - columns.begin());
  }
  return keys;
}

void Comparer::GuessKeys() {
  const std::vector<size_t>& grouped_by = answer_.key_columns;
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (grouped_by.empty() ? result_.count > 1 && !columns_[i].has_numbers()
                           : std::ranges::count(grouped_by, claim_.positions[i]) > 0) {
      keys_.push_back(i);
    }
  }
  // The one key that a query picks is a value like any other.
  const bool is_picked = result_.is_ordered || claim_.files.empty();
  if (keys_.size() == columns_.size() && result_.count == 1 && is_picked) keys_.clear();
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
  // No likeness of the values tells whether such a claim holds.
  if (std::ranges::any_of(columns, &ColumnPair::claims_side)) {
    for (uint32_t row = 0; row < row_count && matching.size == 0; ++row) {
      const auto holds = [&](const ColumnPair& column) { return column.Holds(0, row); };
      if (std::ranges::all_of(columns, holds)) matching.Pair(0, row);
    }
    return matching;
  }
  if (row_count == result_.count && !std::ranges::all_of(columns, &ColumnPair::IsExact)) {
    TC_RETURN_IF_ERROR(
        MatchSameRows(columns, RowRange(0, claim_count_), RowRange(0, row_count), matching, job_)
            .status());
    const size_t same_count = matching.size;
    TC_RETURN_IF_ERROR(MatchRows(columns, Unpaired(matching.row_of), Unpaired(matching.claim_of),
                                 result_, Ranks::kIgnored, matching, job_));
    // Otherwise a row that is the same as its claim may be needed for another claim.
    const bool is_best = same_count == 0 || matching.size == std::min(claim_count_, row_count);
    if (is_best) return matching;
    bool is_loose = false;
    for (const ColumnPair& column : columns) {
      is_loose = is_loose || column.IsLoose() || column.has_bounds();
    }
    if (!is_loose) return matching;
    TC_ASSIGN_OR_RETURN(matching, NoPairs());
  }
  TC_RETURN_IF_ERROR(MatchRows(columns, RowRange(0, claim_count_), RowRange(0, row_count), result_,
                               row_count > result_.count ? Ranks::kByCount : Ranks::kIgnored,
                               matching, job_));
  return matching;
}

absl::StatusOr<bool> Comparer::HoldsInReverse() const {
  if (!question_.same_columns || (!closeness_.rounding && !closeness_.tolerance) ||
      !result_.ranks.empty() || claim_count_ != result_.count) {
    return false;
  }
  Answer theirs{.result = result_, .columns = claim_.columns};
  Claim own{.row_count = claim_count_};
  for (const size_t position : claim_.positions) {
    own.positions.push_back(own.columns.size());
    own.columns.push_back(answer_.columns[position]);
  }
  TC_ASSIGN_OR_RETURN(const Comparer reverse, Of(question_, own, theirs, job_));
  return reverse.With(closeness_).HoldsAsGiven();
}

absl::StatusOr<bool> Comparer::Holds() const {
  TC_ASSIGN_OR_RETURN(const bool holds, HoldsAsGiven());
  return holds ? holds : HoldsInReverse();
}

absl::Status Comparer::CheckIsSurelyRight() const {
  const auto doubted = std::ranges::find_if(
      columns_, [](const ColumnPair& each) { return each.equated().has_twins; });
  if (doubted == columns_.end()) return absl::OkStatus();
  TC_ASSIGN_OR_RETURN(const Comparer spelt,
                      Of(question_, claim_, answer_, job_, /*tells_twins=*/true));
  TC_ASSIGN_OR_RETURN(const bool holds, spelt.Holds());
  if (holds) return absl::OkStatus();
  const Column& column = doubted->computed();
  return Refusal(
      kAmbiguousInput, "",
      absl::StrCat("column ", Quote(column.name), " has one number in two spellings, as ",
                   Quote(column.survey.odd_cell()),
                   " may be, and the claim holds only if those are the same; CAST it to "
                   "numeric in a query, or if they differ, name it with"),
      {{"keys"}});
}

absl::StatusOr<bool> Comparer::HoldsAsGiven() const {
  if (is_ordered_) return HoldsInOrder(columns_);
  if (is_partial_ ? claim_count_ > result_.count : claim_count_ != result_.count) return false;
  // If many rows are wrong a few show it, and spare the search for the best pairs.
  constexpr uint32_t kFewClaims = 256;
  if (claim_count_ > 64 * kFewClaims && std::ranges::any_of(columns_, &ColumnPair::IsLoose)) {
    TC_ASSIGN_OR_RETURN(Matching few, NoPairs());
    TC_RETURN_IF_ERROR(MatchRows(columns_, RowRange(0, kFewClaims),
                                 RowRange(0, result_.rows.row_count), result_, Ranks::kIgnored, few,
                                 job_));
    if (few.size < kFewClaims) return false;
  }
  TC_ASSIGN_OR_RETURN(const Matching matching, MatchInAnyOrder(columns_));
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

absl::StatusOr<Matching> Comparer::MatchKeys(Selection claims) const {
  TC_ASSIGN_OR_RETURN(Matching matching, NoPairs());
  TC_RETURN_IF_ERROR(MatchRows(Only(keys_), claims, RowRange(0, result_.rows.row_count), result_,
                               Ranks::kIgnored, matching, job_));
  return matching;
}

absl::StatusOr<std::vector<uint32_t>> Comparer::ClaimsWithoutKey(Selection claims) const {
  TC_ASSIGN_OR_RETURN(const Matching matching, MatchKeys(claims));
  std::vector<uint32_t> lone;
  std::ranges::copy_if(claims, std::back_inserter(lone),
                       [&](uint32_t claim) { return matching.row_of[claim] == kNone; });
  return lone;
}

absl::StatusOr<ChangedBatch> Comparer::BatchOf(Pairs changed) const {
  ChangedBatch batch;
  batch.claims.reserve(changed.size());
  batch.rows.reserve(changed.size());
  for (const auto& [claim, row] : changed) {
    batch.claims.push_back(claim);
    batch.rows.push_back(row);
  }
  for (const ColumnPair& column : columns_) {
    TC_ASSIGN_OR_RETURN(batch.failures.emplace_back(), column.Failures(batch.claims, batch.rows));
  }
  return batch;
}

absl::Status Comparer::ForEachBatch(
    Pairs changed, absl::FunctionRef<absl::Status(const ChangedBatch&)> visit) const {
  for (size_t start = 0; start < changed.size(); start += kBatchRows) {
    TC_RETURN_IF_ERROR(Work::Check());
    TC_ASSIGN_OR_RETURN(
        const ChangedBatch batch,
        BatchOf(changed.subspan(start, std::min(kBatchRows, changed.size() - start))));
    TC_RETURN_IF_ERROR(visit(batch));
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> Comparer::CountWrongCells(Pairs changed) const {
  std::atomic<int64_t> count = 0;
  TC_RETURN_IF_ERROR(
      InParallel(changed.size(), job_, [&](size_t start, size_t size) -> absl::Status {
        TC_ASSIGN_OR_RETURN(const ChangedBatch batch, BatchOf(changed.subspan(start, size)));
        for (const std::vector<uint32_t>& places : batch.failures) count += std::ssize(places);
        return absl::OkStatus();
      }));
  return count.load();
}

absl::Status Comparer::PairFirstClaims(Matching& matching) const {
  const std::vector<uint32_t> claims = Unpaired(matching.row_of);

  TC_ASSIGN_OR_RETURN(const Matching by_key, MatchKeys(claims));
  for (const uint32_t claim : claims) {
    const uint32_t row = by_key.row_of[claim];
    if (row == kNone || matching.claim_of[row] == kNone || matching.claim_of[row] < claim) continue;
    matching.row_of[std::exchange(matching.claim_of[row], kNone)] = kNone;
    --matching.size;
  }
  return absl::OkStatus();
}

absl::StatusOr<Differences> Comparer::Compare() const {
  Differences found;
  TC_ASSIGN_OR_RETURN(const bool holds, is_ordered_ ? HoldsInOrder(columns_) : false);
  if (holds) return found;
  TC_ASSIGN_OR_RETURN(Matching matching, MatchInAnyOrder(columns_));
  if (matching.size == claim_count_ && claim_count_ == result_.count) {
    if (is_ordered_) found.misplaced = Misplaced(matching);
    return found;
  }
  TC_ASSIGN_OR_RETURN(const bool holds_in_reverse, is_part_ ? false : HoldsInReverse());
  if (holds_in_reverse) return found;
  if (question_.counts_rows && !keys_.empty()) TC_RETURN_IF_ERROR(PairFirstClaims(matching));
  const std::vector<uint32_t> claims = Unpaired(matching.row_of);
  const std::vector<uint32_t> rows = Wanted(matching, /*with_ties=*/true);
  // With no key, only the counts or the places can say which row was meant.
  const bool is_alone = claims.size() == 1 && claim_count_ == result_.count;
  if (!keys_.empty() || is_alone || (is_ordered_ && claim_count_ == result_.count)) {
    const Ranks ranks = keys_.empty() && !is_alone ? Ranks::kByPlace : Ranks::kIgnored;
    TC_RETURN_IF_ERROR(MatchRows(Only(keys_), claims, rows, result_, ranks, matching, job_));
  }
  for (const uint32_t claim : claims) {
    const uint32_t row = matching.row_of[claim];
    const auto holds_here = [&](const ColumnPair& column) { return column.Holds(claim, row); };
    // A right row that is one too many of its rank has no wrong cell to show.
    if (row != kNone && !std::ranges::all_of(columns_, holds_here)) {
      found.changed.emplace_back(claim, row);
    } else if (row == kNone || !question_.counts_rows) {
      found.unexpected.push_back(claim);
    }
  }
  if (!is_partial_) found.missing = Wanted(matching, /*with_ties=*/false);
  return found;
}

}  // namespace tablecheck::query
