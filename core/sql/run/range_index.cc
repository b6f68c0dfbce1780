#include "core/sql/run/range_index.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/engine/table.h"

namespace tablecheck {

std::optional<Inequality> Inequality::Of(Term condition, const TermSet& held) {
  if (!condition->comparison || !condition->comparison->is_bound()) return std::nullopt;
  Inequality found{condition->arguments[0], *condition->comparison, condition->arguments[1]};
  if (found.streamed->Uses(held)) found = {found.held, found.comparison.Mirrored(), found.streamed};
  const bool is_split = !found.streamed->Uses(held) && found.held->UsesOnly(held);
  return is_split && found.held->type != Type::kBoolean ? std::optional(found) : std::nullopt;
}

absl::Status RangeIndex::Arrange(const JoinIndex& index, const Order& order, size_t key_count) {
  const size_t count = order.rows.size();
  Array<uint32_t> firsts(rows_.budget());
  TC_RETURN_IF_ERROR(firsts.GrowTo(count, kNone));
  TC_RETURN_IF_ERROR(rows_.GrowTo(count));
  TC_RETURN_IF_ERROR(places_.GrowTo(count));
  TC_RETURN_IF_ERROR(ties_.GrowTo(count));
  for (uint32_t first = 0, place = 0; first < count; ++first) {
    if (firsts[first] != kNone) continue;
    places_[first] = {place, place};
    for (uint32_t row = first; row != kNone; row = index.After(row), ++place) firsts[row] = first;
  }
  for (uint32_t i = 0, tie = 0; i < count; ++i) {
    const uint32_t row = order.rows[i];
    if (order.shared_keys[i] < key_count) tie = i;
    ties_[row] = tie;
    rows_[places_[firsts[row]].end++] = row;
  }
  return Work::Check();
}

absl::StatusOr<RangeIndex> RangeIndex::Build(const JoinIndex& index, std::span<const Bound> bounds,
                                             std::span<const SortKey> order, Job& job) {
  const size_t count = index.row_count();
  const size_t width = bounds.size();
  RangeIndex built(job.budget());
  if (!order.empty()) {
    TC_ASSIGN_OR_RETURN(const Order sorted, Order::Of(order, count, job));
    TC_RETURN_IF_ERROR(built.Arrange(index, sorted, order.size()));
  }
  built.leaf_count_ = std::bit_ceil(count);
  TC_RETURN_IF_ERROR(built.ranks_.GrowTo(2 * built.leaf_count_ * width, kNone));
  built.bounds_.reserve(width);
  for (size_t i = 0; i < width; ++i) {
    const auto& [comparison, values] = bounds[i];
    const SortKey key{values, {.is_descending = comparison.if_less}};
    TC_ASSIGN_OR_RETURN(const Order sorted, Order::Of({&key, 1}, count, job));
    if (i == 0 && order.empty()) TC_RETURN_IF_ERROR(built.Arrange(index, sorted, 1));
    Array<uint32_t> ranks(job.budget());
    TC_RETURN_IF_ERROR(ranks.GrowTo(count));
    for (uint32_t rank = 0; rank < count; ++rank) ranks[sorted.rows[rank]] = rank;
    for (size_t place = 0; place < count; ++place) {
      built.ranks_[(built.leaf_count_ + place) * width + i] = ranks[built.rows_[place]];
    }
    for (size_t node = built.leaf_count_ - 1; node > 0; --node) {
      built.ranks_[node * width + i] =
          std::min(built.ranks_[2 * node * width + i], built.ranks_[(2 * node + 1) * width + i]);
    }
    const Selection rows = sorted.rows.all().first(count - std::ranges::count(values.valid, 0));
    TC_ASSIGN_OR_RETURN(Vector easiest_first, Charged(values.Gather(rows), job.budget()));
    easiest_first.valid = {};
    built.bounds_.push_back({comparison, std::move(easiest_first)});
  }
  return built;
}

// A binary search for all rows at once, so that Compare alone says what passes.
void RangeIndex::SetReaches(size_t bound, const Vector& values, std::span<uint32_t> reaches) const {
  const auto& [comparison, held] = bounds_[bound];
  const size_t size = values.size();
  Buffer<uint32_t> passed(size, 0);
  Buffer<uint32_t> tried(size);
  for (auto left = static_cast<uint32_t>(held.size()); left > 0; left /= 2) {
    const uint32_t step = left - left / 2;
    for (size_t row = 0; row < size; ++row) tried[row] = passed[row] + step - 1;
    const Vector passes = Compare(values, comparison, held.Gather(tried));
    const uint8_t* const flags = passes.Get<uint8_t>().data();
    for (size_t row = 0; row < size; ++row) passed[row] += flags[row] * step;
  }
  for (size_t row = 0; row < size; ++row) reaches[row * bound_count() + bound] = passed[row];
}

uint32_t RangeIndex::Seek(uint32_t place, uint32_t end, const uint32_t* reaches) const {
  const size_t width = bound_count();
  for (int level = std::countr_zero(place | leaf_count_); place < end;) {
    const uint32_t* const ranks = ranks_.data() + ((leaf_count_ + place) >> level) * width;
    bool may_pass = true;
    for (size_t i = 0; i < width; ++i) may_pass &= ranks[i] < reaches[i];
    if (!may_pass) {
      place += 1U << level;
      level = std::countr_zero(place);
    } else if (level-- == 0) {
      return place;
    }
  }
  return kNone;
}

}  // namespace tablecheck
