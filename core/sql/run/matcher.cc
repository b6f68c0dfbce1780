#include "core/sql/run/matcher.h"

#include <algorithm>

#include "core/base/error.h"

namespace tablecheck {

constexpr uint32_t kNone = JoinIndex::kNone;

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
    picks_.push_back({position < streamed.size() ? nullptr : &held.column(column), position});
  }
}

Batch Pairing::Gather(const Batch& batch, Selection rows, Selection held_rows) const {
  const bool is_every_row = rows.size() == batch.row_count &&
                            std::ranges::adjacent_find(rows, std::greater_equal()) == rows.end();
  Batch pairs{rows.size()};
  pairs.columns.reserve(picks_.size());
  for (const auto& [held, streamed] : picks_) {
    if (held != nullptr) {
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
    : index_(index),
      job_(job),
      keys_(streamed, job),
      key_steps_(keys_.Add(join.streamed_keys)),
      others_(binding.terms.And(join.others)),
      tested_(streamed, held, others_->columns),
      pairs_(others_->columns, job) {
  if (!others_->is_true()) test_ = pairs_.compiler().Add(others_);
  for (size_t i = 0; i < join.held_keys.size() && !binding.variation; ++i) {
    // Only set operations and the planner's own joins match nulls.
    const Term key = join.held_keys[i];
    if (!HasCells(key->type) || key->type == Type::kMixed || join.matches_null[i]) continue;
    near_keys_.try_emplace(i, held.column(key), key->name, join.places[i], binding.notes,
                           job.budget());
  }
}

absl::StatusOr<Buffer<uint32_t>> Matcher::FindFirsts(int thread, const Batch& batch) {
  Frame frame = keys_.Open(thread, batch);
  TC_ASSIGN_OR_RETURN(const Batch keys, Evaluator::Get(frame, key_steps_));
  TC_ASSIGN_OR_RETURN(Buffer<uint32_t> firsts, index_.Find(keys.columns, batch.row_count));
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

absl::Status Matcher::Match(int thread, const Batch& batch, PairSink sink,
                            const Flags& is_settled) {
  TC_ASSIGN_OR_RETURN(const Buffer<uint32_t> firsts, FindFirsts(thread, batch));
  Buffer<uint32_t> rows(kBatchRows + 1);
  Buffer<uint32_t> held_rows(kBatchRows + 1);
  size_t count = 0;
  const auto flush = [&] {
    const size_t size = std::exchange(count, 0);
    return Test(thread, batch, {rows.data(), size}, {held_rows.data(), size}, sink);
  };
  if (index_.is_unique()) {
    for (uint32_t row = 0; row < batch.row_count; ++row) {
      rows[count] = row;
      held_rows[count] = firsts[row];
      count += firsts[row] != kNone ? 1 : 0;
    }
    return flush();
  }
  for (uint32_t row = 0; row < batch.row_count; ++row) {
    for (uint32_t held = firsts[row]; held != kNone; held = index_.After(held)) {
      rows[count] = row;
      held_rows[count] = held;
      if (++count < kBatchRows) continue;
      TC_RETURN_IF_ERROR(job_.CountPairs(kBatchRows));
      TC_RETURN_IF_ERROR(flush());
      if (!is_settled.empty() && is_settled[row] != 0) break;
    }
  }
  return flush();
}

}  // namespace tablecheck
