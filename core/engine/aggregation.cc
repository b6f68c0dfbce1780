#include "core/engine/aggregation.h"

#include <algorithm>
#include <array>

#include "absl/log/check.h"
#include "core/engine/numbers.h"

namespace tablecheck {
namespace {

std::unique_ptr<Aggregate> NewState(Function function, Budget& budget) {
  switch (function) {
    case Function::kCountStar:
      return NewCountStar(budget);
    case Function::kCount:
      return NewCount(budget);
    case Function::kCountDistinct:
      return NewCountDistinct(budget);
    case Function::kMinText:
      return NewMinText(budget);
    case Function::kMaxText:
      return NewMaxText(budget);
    case Function::kMin:
      return NewMin(budget);
    case Function::kMax:
      return NewMax(budget);
    default:
      return NewSum(budget);
  }
}

}  // namespace

std::string_view NameOf(Function function) {
  constexpr std::array kNames = {"count", "count", "count", "min", "max",
                                 "sum",   "avg",   "min",   "max"};
  return kNames[static_cast<size_t>(function)];
}

size_t Plan::AddColumn(std::string_view name) {
  const size_t column = std::ranges::find(columns, name) - columns.begin();
  if (column == columns.size()) columns.emplace_back(name);
  return column;
}

Measure Plan::AddMeasure(Function function, std::string_view name) {
  const Measure measure{function, function == Function::kCountStar ? 0 : AddColumn(name)};
  if (function == Function::kAvg) {
    AddMeasure(Function::kSum, name);
    AddMeasure(Function::kCount, name);
  } else if (!Has(measure)) {
    measures.push_back(measure);
  }
  return measure;
}

bool Plan::Has(Measure measure) const {
  if (measure.function != Function::kAvg) return std::ranges::count(measures, measure) > 0;
  return Has({Function::kSum, measure.column}) && Has({Function::kCount, measure.column});
}

bool Plan::ReadsValues(size_t column) const {
  return std::ranges::count(key_columns, column) > 0 ||
         std::ranges::any_of(measures, [&](Measure measure) {
           return measure.column == column && measure.function != Function::kCountStar &&
                  !NeedsNumbers(measure.function);
         });
}

bool Plan::ReadsNumbers(size_t column) const {
  return std::ranges::any_of(measures, [&](Measure measure) {
    return measure.column == column && NeedsNumbers(measure.function);
  });
}

Aggregation::Aggregation(const Plan& plan, Budget& budget)
    : plan_(&plan), groups_(plan.key_columns.size(), budget), first_positions_(budget) {
  for (const Measure measure : plan.measures) states_.push_back(NewState(measure.function, budget));
}

absl::StatusOr<Aggregation> Aggregation::Create(const Plan& plan, Budget& budget) {
  Aggregation aggregation(plan, budget);
  TC_RETURN_IF_ERROR(aggregation.GrowStates());
  return aggregation;
}

absl::Status Aggregation::GrowStates() {
  for (const auto& state : states_) TC_RETURN_IF_ERROR(state->GrowTo(groups_.size()));
  return first_positions_.GrowTo(groups_.size(), UINT64_MAX);
}

absl::StatusOr<Buffer<uint32_t>> Aggregation::GroupsOf(std::span<const Vector> keys,
                                                       size_t row_count, uint32_t piece) {
  Buffer<uint32_t> groups(row_count);
  const size_t known = groups_.size();
  TC_RETURN_IF_ERROR(groups_.Intern(keys, row_count, groups.data()));
  if (groups_.size() > known) TC_RETURN_IF_ERROR(GrowStates());
  // Groups that start in one piece start in one aggregation, so their ids are in the table's order.
  for (size_t group = known; group < groups_.size(); ++group) {
    first_positions_[group] = uint64_t{piece} << 32 | group;
  }
  return groups;
}

absl::Status Aggregation::Add(std::span<const Input> inputs, size_t row_count, uint32_t piece) {
  std::vector<Vector> keys;
  keys.reserve(plan_->key_columns.size());
  for (const size_t column : plan_->key_columns) keys.push_back(inputs[column].values);
  TC_ASSIGN_OR_RETURN(const Buffer<uint32_t> groups, GroupsOf(keys, row_count, piece));
  const Input none;
  for (size_t i = 0; i < states_.size(); ++i) {
    const auto [function, column] = plan_->measures[i];
    const Input& input = function == Function::kCountStar ? none : inputs[column];
    TC_RETURN_IF_ERROR(
        states_[i]->Update(groups, NeedsNumbers(function) ? input.numbers : input.values));
  }
  return absl::OkStatus();
}

absl::Status Aggregation::Merge(const Aggregation& other) {
  TC_ASSIGN_OR_RETURN(const Array<uint32_t> groups, groups_.Merge(other.groups_));
  TC_RETURN_IF_ERROR(GrowStates());
  for (size_t i = 0; i < groups.size(); ++i) {
    uint64_t& position = first_positions_[groups[i]];
    position = std::min(position, other.first_positions_[i]);
  }
  for (size_t i = 0; i < states_.size(); ++i) {
    TC_RETURN_IF_ERROR(states_[i]->Merge(*other.states_[i], groups.all()));
  }
  return absl::OkStatus();
}

absl::Status Aggregation::Absorb(std::span<const Vector> keys, std::span<const Vector> results,
                                 size_t row_count) {
  TC_ASSIGN_OR_RETURN(const Buffer<uint32_t> groups, GroupsOf(keys, row_count, 0));
  for (size_t i = 0; i < states_.size(); ++i) {
    TC_RETURN_IF_ERROR(states_[i]->Absorb(groups, results[i]));
  }
  return absl::OkStatus();
}

const Aggregate& Aggregation::state(Measure measure) const {
  const auto found = std::ranges::find(plan_->measures, measure);
  CHECK(found != plan_->measures.end());
  return *states_[found - plan_->measures.begin()];
}

Vector Aggregation::Results(Selection groups, Measure measure) const {
  if (measure.function != Function::kAvg) return state(measure).Finish(groups);
  Vector sums = Results(groups, {Function::kSum, measure.column});
  const Vector counts = Results(groups, {Function::kCount, measure.column});
  Buffer<Fraction> averages(groups.size());
  for (size_t i = 0; i < groups.size(); ++i) {
    if (sums.is_null(i)) continue;
    averages[i] = NumberAt(sums, i);
    averages[i].divisor = averages[i].divisor * Decimal(counts.Get<int64_t>()[i]);
  }
  sums.values = std::move(averages);
  return sums;
}

Value Aggregation::Result(uint32_t group, Measure measure) const {
  return ValueAt(Results({&group, 1}, measure), 0);
}

size_t Aggregation::size() const {
  size_t count = groups_.size();
  for (const auto& state : states_) {
    count += state->values() != nullptr ? state->values()->size() : 0;
  }
  return count;
}

}  // namespace tablecheck
