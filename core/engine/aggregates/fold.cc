#include "core/engine/aggregates/fold.h"

#include <algorithm>
#include <vector>

#include "core/engine/numbers.h"

namespace tablecheck {

absl::Status Fold::Update(Selection groups, const Vector& input) {
  const Vector flat = input.Flat();
  TC_RETURN_IF_ERROR(RaiseScale(flat.scale));
  const Vector numbers = Rescaled(flat, scale_);
  if (numbers.As<int64_t>() != nullptr) {
    FoldShort(groups, numbers);
    return absl::OkStatus();
  }
  const auto* const wide = numbers.As<Int128>();
  for (size_t row = 0; row < groups.size(); ++row) {
    if (numbers.is_null(row)) continue;
    TC_RETURN_IF_ERROR(wide != nullptr ? FoldWide(groups[row], (*wide)[row])
                                       : Spill(groups[row], numbers.Get<Fraction>()[row]));
  }
  return absl::OkStatus();
}

inline absl::Status Fold::FoldWide(uint32_t group, Int128 units) {
  Int128& state = units_[group];
  if (IsEmpty(state)) {
    state = units;
  } else if (!TryCombine(state, units)) [[unlikely]] {
    return Spill(group, {Decimal::OfUnits(std::exchange(state, units), scale_)});
  }
  return absl::OkStatus();
}

absl::Status Fold::RaiseScale(int32_t scale) {
  if (scale <= scale_) return absl::OkStatus();
  for (uint32_t group = 0; group < units_.size(); ++group) {
    Int128& state = units_[group];
    if (IsEmpty(state) || ScaleUp(state, scale - scale_)) continue;
    TC_RETURN_IF_ERROR(Spill(group, {Decimal::OfUnits(std::exchange(state, kEmpty), scale_)}));
  }
  scale_ = scale;
  return absl::OkStatus();
}

absl::Status Fold::Spill(uint32_t group, const Fraction& number) {
  const auto found = spilled_.find(group);
  if (found == spilled_.end()) {
    // While the map grows it holds its old slots, and twice as many new ones.
    constexpr size_t kEntryBytes = 4 * sizeof(decltype(spilled_)::value_type);
    TC_RETURN_IF_ERROR(spill_charge_.Add(kEntryBytes + number.heap_bytes()));
    spilled_.emplace(group, number);
    return absl::OkStatus();
  }
  const size_t before = found->second.heap_bytes();
  Combine(found->second, number);
  TC_RETURN_IF_ERROR(CheckSize(found->second));
  return spill_charge_.Change(before, found->second.heap_bytes());
}

absl::Status Fold::Merge(const Aggregate& other, Selection groups) {
  const auto& theirs = static_cast<const Fold&>(other);
  TC_RETURN_IF_ERROR(RaiseScale(theirs.scale_));
  for (size_t i = 0; i < groups.size(); ++i) {
    // The groups lie anywhere, and the processor would wait for each in turn.
    constexpr size_t kAhead = 24;
    if (i + kAhead < groups.size()) __builtin_prefetch(&units_[groups[i + kAhead]]);
    Int128 units = theirs.units_[i];
    if (IsEmpty(units)) continue;
    TC_RETURN_IF_ERROR(FitsWide(units) && ScaleUp(units, scale_ - theirs.scale_)
                           ? FoldWide(groups[i], units)
                           : Spill(groups[i], {Decimal::OfUnits(units, theirs.scale_)}));
  }
  for (const auto& [group, number] : theirs.spilled_) {
    TC_RETURN_IF_ERROR(Spill(groups[group], number));
  }
  return absl::OkStatus();
}

Value Fold::Result(uint32_t group) const {
  Value result;
  if (!IsEmpty(units_[group])) result = Fraction{Decimal::OfUnits(units_[group], scale_)};
  const auto found = spilled_.find(group);
  if (found == spilled_.end()) return result;
  if (!result) return found->second;
  Combine(*result, found->second);
  return result;
}

Vector Fold::Finish(Selection groups) const {
  if (!spilled_.empty()) {
    std::vector<Value> results;
    for (const uint32_t group : groups) results.push_back(Result(group));
    // A sum of quotients is reduced, so no result has more places than scale_.
    Vector numbers = Rescaled(VectorOf(results), scale_);
    numbers.scale = scale_;
    return numbers;
  }
  Buffer<Int128> units(groups.size());
  Flags valid(groups.size());
  for (size_t i = 0; i < groups.size(); ++i) {
    const Int128 state = units_[groups[i]];
    valid[i] = IsEmpty(state) ? 0 : 1;
    units[i] = IsEmpty(state) ? 0 : state;
  }
  return Narrowed({Type::kNumber, std::move(units), std::move(valid), scale_});
}

}  // namespace tablecheck
