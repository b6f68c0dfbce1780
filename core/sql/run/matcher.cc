#include "core/sql/run/matcher.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/engine/numbers.h"

namespace tablecheck {

constexpr uint32_t kNone = JoinIndex::kNone;

namespace {

// The held rows to try for each streamed one: all with its key.
struct RowsOfKey {
  uint32_t First(uint32_t row) const { return firsts[row]; }
  uint32_t After(uint32_t /*row*/, uint32_t cursor) const { return index.After(cursor); }
  static uint32_t HeldRow(uint32_t cursor) { return cursor; }

  const JoinIndex& index;
  Selection firsts;
};

// Or only those within its reaches.
struct RowsInRange {
  uint32_t First(uint32_t row) const {
    return firsts[row] == kNone ? kNone : Seek(row, index.PlacesOf(firsts[row]).first);
  }
  uint32_t After(uint32_t row, uint32_t cursor) const { return Seek(row, cursor + 1); }
  uint32_t HeldRow(uint32_t cursor) const { return index.RowAt(cursor); }
  uint32_t Seek(uint32_t row, uint32_t place) const {
    Work::PollSometimes();
    return index.Seek(place, index.PlacesOf(firsts[row]).second,
                      reaches.data() + row * index.bound_count());
  }

  const RangeIndex& index;
  Selection firsts;
  Selection reaches;
};

bool HasPlainOrder(Term values) {
  return values->type != Type::kMixed && values->exactness != Exactness::kBounded;
}

}  // namespace

JoinTerms JoinTerms::Of(std::span<const Term> conditions, std::span<const Term> held) {
  const TermSet own(held.begin(), held.end());
  JoinTerms join;
  for (const Term condition : conditions) {
    if (const auto keys = AsJoinKeys(condition, own)) {
      join.held_keys.push_back(keys->first);
      join.streamed_keys.push_back(keys->second);
      join.matches_null.push_back(condition->matches_null);
      join.places.push_back(condition->place);
    } else {
      join.others.push_back(condition);
    }
  }
  return join;
}

Held Held::For(std::vector<Term> columns, const JoinTerms& terms) {
  for (const Term key : terms.held_keys) {
    if (std::ranges::count(columns, key) == 0) columns.push_back(key);
  }
  return {std::move(columns)};
}

const Vector& Held::column(Term term) const {
  return table.columns.at(std::ranges::find(columns, term) - columns.begin());
}

absl::StatusOr<JoinIndex> Held::Index(const JoinTerms& terms, Job& job) const {
  std::vector<Vector> keys;
  keys.reserve(terms.held_keys.size());
  for (const Term key : terms.held_keys) keys.push_back(column(key));
  return JoinIndex::Build(keys, terms.matches_null, table.row_count, job);
}

Pairing::Pairing(std::span<const Term> streamed, const Held& held, std::span<const Term> wanted) {
  for (const Term column : wanted) {
    const size_t position = std::ranges::find(streamed, column) - streamed.begin();
    picks_.push_back(
        {position < streamed.size() ? nullptr : std::make_shared<Vector>(held.column(column)),
         position});
  }
}

Batch Pairing::Gather(const Batch& batch, Selection rows, Selection held_rows) const {
  const bool is_every_row = rows.size() == batch.row_count &&
                            std::ranges::adjacent_find(rows, std::greater_equal()) == rows.end();
  // Held text that may well come again goes as codes, so that each row's is worked on only once.
  constexpr size_t kMaxEntriesPerPair = 64;
  Buffer<uint32_t> codes;
  Batch pairs{rows.size()};
  pairs.columns.reserve(picks_.size());
  for (const auto& [held, streamed] : picks_) {
    if (held != nullptr && HasCells(held->type) &&
        held->size() < rows.size() * kMaxEntriesPerPair) {
      if (codes.empty()) {
        codes = Buffer<uint32_t>(held_rows.size());
        std::ranges::copy(held_rows, codes.data());
      }
      pairs.columns.push_back(Vector::OfCodes(codes, held));
    } else if (held != nullptr) {
      pairs.columns.push_back(held->Gather(held_rows));
    } else {
      pairs.columns.push_back(is_every_row ? batch.columns[streamed]
                                           : batch.columns[streamed].Gather(rows));
    }
  }
  return pairs;
}

Matcher::Matcher(std::span<const Term> streamed, const Held& held, const JoinIndex& index,
                 const JoinTerms& join, Binding& binding, Job& job)
    : held_(held),
      index_(index),
      job_(job),
      keys_(streamed, job),
      key_steps_(keys_.Add(join.streamed_keys)),
      others_(binding.terms.And(join.others)),
      tested_(streamed, held, others_->columns),
      pairs_(others_->columns, job),
      found_entries_(job.threads()) {
  if (!others_->is_true()) test_ = pairs_.compiler().Add(others_);
  for (size_t i = 0; i < join.held_keys.size() && !binding.variation; ++i) {
    // Only set operations and the planner's own joins match nulls.
    const Term key = join.held_keys[i];
    if (!HasCells(key->type) || key->type == Type::kMixed || join.matches_null[i]) continue;
    near_keys_.try_emplace(i, held.column(key), key->name, join.places[i], binding.notes,
                           job.budget());
  }
}

// None if they cannot be put in order. A row that is refused here may be in no pair that needs it.
absl::StatusOr<std::optional<Vector>> Matcher::HeldValues(Term term) const {
  if (!HasPlainOrder(term)) return std::nullopt;
  if (std::ranges::count(held_.columns, term) > 0) {
    const Vector& values = held_.column(term);
    return HasBounds(values) ? std::nullopt : std::optional(values);
  }
  Evaluator evaluator(held_.columns, job_);
  const Step step = evaluator.compiler().Add(term);
  TableBuilder builder({term->type}, job_);
  for (size_t start = 0; start < held_.table.row_count; start += kBatchRows) {
    TC_RETURN_IF_ERROR(Work::Check());
    const Batch rows =
        held_.table.Slice(start, std::min(kBatchRows, held_.table.row_count - start));
    const absl::StatusOr<Vector> values = evaluator.Open(0, rows).Get(step);
    if (!values.ok() || HasBounds(*values)) return std::nullopt;
    TC_RETURN_IF_ERROR(builder.Add(0, 0, {rows.row_count, {*values}}));
  }
  TC_ASSIGN_OR_RETURN(const Table table, std::move(builder).Finish());
  return table.columns[0];
}

absl::Status Matcher::Prepare(const Wanted& wanted) {
  constexpr size_t kMaxBounds = 4;
  if (wanted.order.empty()) wanted_count_ = wanted.count;
  const TermSet own(held_.columns.begin(), held_.columns.end());
  std::vector<Inequality> tests;
  for (const Term condition : ConjunctsOf(others_)) {
    const std::optional<Inequality> test = Inequality::Of(condition, own);
    if (test && HasPlainOrder(test->streamed)) tests.push_back(*test);
  }
  if ((tests.empty() && wanted.order.empty()) || !index_.IsCrowded()) return absl::OkStatus();
  std::vector<RangeIndex::Bound> bounds;
  for (const Inequality& test : tests) {
    if (bounds.size() == kMaxBounds) break;
    TC_ASSIGN_OR_RETURN(const std::optional<Vector> values, HeldValues(test.held));
    if (!values) continue;
    bounds.push_back({test.comparison, *values});
    bound_steps_.push_back(keys_.compiler().Add(test.streamed));
  }
  std::vector<SortKey> order;
  for (const SortTerm& item : wanted.order) {
    TC_ASSIGN_OR_RETURN(const std::optional<Vector> values, HeldValues(item.value));
    if (!values) break;
    order.push_back({*values, item.direction});
  }
  if (bounds.empty() && order.empty()) return absl::OkStatus();
  keeps_ties_ = !order.empty();
  if (keeps_ties_) wanted_count_ = wanted.count;
  TC_ASSIGN_OR_RETURN(ranges_, RangeIndex::Build(index_, bounds, order, job_));
  return absl::OkStatus();
}

// A bound that cannot be computed for every row rules nothing out, and so the pairs decide.
Buffer<uint32_t> Matcher::ReachesOf(int thread, const Batch& batch, const RangeIndex& ranges) {
  Buffer<uint32_t> reaches(batch.row_count * bound_steps_.size(), kNone);
  Frame frame = keys_.Open(thread, batch);
  for (size_t i = 0; i < bound_steps_.size(); ++i) {
    const absl::StatusOr<Vector> values = frame.Get(bound_steps_[i]);
    if (!values.ok()) continue;
    if (const Vector flat = values->Flat(); !HasBounds(flat)) ranges.SetReaches(i, flat, reaches);
  }
  return reaches;
}

// A key that comes as codes is sought once for each entry of its dictionary.
absl::StatusOr<Buffer<uint32_t>> Matcher::Find(int thread, const Batch& keys) {
  constexpr size_t kMaxEntriesPerRow = 16;
  const auto entries = keys.columns.size() == 1 ? keys.columns[0].dictionary : nullptr;
  FoundEntries& known = found_entries_[thread];
  // A fraction may be refused as a key, and no row may have it.
  if (entries != nullptr && entries != known.entries && entries->As<Fraction>() == nullptr &&
      entries->size() <= keys.row_count * kMaxEntriesPerRow) {
    const auto firsts = index_.Find({entries.get(), 1}, entries->size());
    if (firsts.ok()) known = {entries, *firsts};
  }
  if (entries == nullptr || entries != known.entries) {
    return index_.Find(keys.columns, keys.row_count);
  }
  return GatherFrom(known.firsts.data(), keys.columns[0].Get<uint32_t>());
}

absl::StatusOr<Buffer<uint32_t>> Matcher::FindFirsts(int thread, const Batch& batch) {
  Frame frame = keys_.Open(thread, batch);
  TC_ASSIGN_OR_RETURN(const Batch keys, Evaluator::Get(frame, key_steps_));
  TC_ASSIGN_OR_RETURN(Buffer<uint32_t> firsts, Find(thread, keys));
  for (auto& [i, watch] : near_keys_) TC_RETURN_IF_ERROR(watch.Observe(keys.columns[i], firsts));
  return firsts;
}

absl::Status Matcher::Test(int thread, const Batch& batch, Selection rows, Selection held_rows,
                           PairSink sink) {
  if (rows.empty()) return absl::OkStatus();
  if (!test_) return sink(rows, held_rows);
  const absl::StatusOr<Buffer<uint32_t>> kept =
      pairs_.Open(thread, tested_.Gather(batch, rows, held_rows)).RowsWhere(*test_);
  TC_RETURN_IF_ERROR(InRows(rows, kept.status()));
  if (kept->empty()) return absl::OkStatus();
  Buffer<uint32_t> left(kept->size());
  Buffer<uint32_t> right(kept->size());
  for (size_t i = 0; i < kept->size(); ++i) {
    left[i] = rows[(*kept)[i]];
    right[i] = held_rows[(*kept)[i]];
  }
  return sink(left, right);
}

// Where few pairs are wanted, each row that still lacks some tries twice as many in each round.
template <typename Candidates>
absl::Status Matcher::Try(int thread, const Batch& batch, Candidates candidates, PairSink sink) {
  struct Search {
    uint32_t row = 0;
    uint32_t cursor = 0;
  };
  const bool wants_all = wanted_count_ == SIZE_MAX;
  Buffer<uint32_t> found(wants_all ? 0 : batch.row_count, 0);
  Buffer<uint32_t> last_wanted(found.size());
  const auto on_pairs = [&](Selection rows, Selection held_rows) {
    for (size_t i = 0; !wants_all && i < rows.size(); ++i) {
      if (++found[rows[i]] == wanted_count_) last_wanted[rows[i]] = held_rows[i];
    }
    return sink(rows, held_rows);
  };
  const auto goes_on = [&](Search search) {
    return search.cursor != kNone &&
           (wants_all || found[search.row] < wanted_count_ ||
            (keeps_ties_ && ranges_ &&
             ranges_->Tie(candidates.HeldRow(search.cursor), last_wanted[search.row])));
  };
  Buffer<uint32_t> rows(kBatchRows);
  Buffer<uint32_t> held_rows(kBatchRows);
  std::vector<Search> searches(batch.row_count);
  for (uint32_t row = 0; row < batch.row_count; ++row) searches[row] = {row, candidates.First(row)};
  for (size_t tries = wanted_count_; !searches.empty(); tries *= 2) {
    size_t count = 0;
    for (Search& search : searches) {
      Search next = search;
      for (size_t i = 0; i < tries && goes_on(next); ++i) {
        rows[count] = next.row;
        held_rows[count] = candidates.HeldRow(next.cursor);
        next.cursor = candidates.After(next.row, next.cursor);
        if (++count < kBatchRows) continue;
        count = 0;
        TC_RETURN_IF_ERROR(job_.CountPairs(kBatchRows));
        TC_RETURN_IF_ERROR(Test(thread, batch, rows, held_rows, on_pairs));
      }
      search = next;
    }
    TC_RETURN_IF_ERROR(
        Test(thread, batch, {rows.data(), count}, {held_rows.data(), count}, on_pairs));
    std::erase_if(searches, std::not_fn(goes_on));
  }
  return absl::OkStatus();
}

absl::Status Matcher::Match(int thread, const Batch& batch, PairSink sink) {
  TC_ASSIGN_OR_RETURN(const Buffer<uint32_t> firsts, FindFirsts(thread, batch));
  if (ranges_) {
    const Buffer<uint32_t> reaches = ReachesOf(thread, batch, *ranges_);
    return Try(thread, batch, RowsInRange{*ranges_, firsts, reaches}, sink);
  }
  if (!index_.is_unique()) return Try(thread, batch, RowsOfKey{index_, firsts}, sink);
  Buffer<uint32_t> rows(batch.row_count + 1);
  Buffer<uint32_t> held_rows(batch.row_count + 1);
  size_t count = 0;
  for (uint32_t row = 0; row < batch.row_count; ++row) {
    rows[count] = row;
    held_rows[count] = firsts[row];
    count += firsts[row] != kNone ? 1 : 0;
  }
  return Test(thread, batch, {rows.data(), count}, {held_rows.data(), count}, sink);
}

}  // namespace tablecheck
