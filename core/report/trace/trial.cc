#include "core/report/trace/trial.h"

#include <algorithm>

namespace tablecheck::report {
namespace {

// The root of 1/5 × 4/5, for a sum, and that over 4/5, for a mean.
constexpr double kNoiseOfSum = 0.4;
constexpr double kNoiseOfMean = 0.5;
constexpr double kStepsOfCall = 20;

}  // namespace

std::span<const uint32_t> Trial::RowsOf(size_t group) {
  const std::vector<uint32_t>& all = keying_.rows[group];
  if (filter_.empty()) return all;
  if (!kept_[group]) {
    effort_.Spend(2.0 * static_cast<double>(all.size()));
    std::ranges::copy_if(all, std::back_inserter(kept_[group].emplace()), [&](uint32_t row) {
      return filter_.front()->Takes(row) && filter_.back()->Takes(row);
    });
  }
  return *kept_[group];
}

Trial::Moments Trial::MomentsOf(size_t amount, size_t group) {
  const auto [known, is_new] = moments_.try_emplace({amount, group});
  if (!is_new) return known->second;
  const Amount& own = measures_.amounts[amount];
  const std::span<const uint32_t> rows = RowsOf(group);
  effort_.Spend(static_cast<double>(rows.size() * (2 + own.factors.size())));
  Moments moments;
  for (const uint32_t row : rows) {
    const double value = own.At(row);
    if (std::isnan(value)) continue;
    moments = {moments.count + 1, moments.sum + value, moments.squares + value * value,
               std::min(moments.least, value), std::max(moments.most, value)};
  }
  return known->second = moments;
}

Estimate Trial::MedianOf(size_t amount, size_t group) {
  std::vector<double> values;
  for (const uint32_t row : RowsOf(group)) {
    if (const double value = measures_.amounts[amount].At(row); !std::isnan(value)) {
      values.push_back(value);
    }
  }
  effort_.Spend(16.0 * static_cast<double>(values.size()));
  if (values.empty()) return {};
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  const double below = values.size() % 2 == 0 ? *std::max_element(values.begin(), middle) : *middle;
  // It stays if as many rows are left out on each side of it, give or take its ties.
  const auto ties = static_cast<double>(std::ranges::count(values, *middle));
  return {(below + *middle) / 2, Of({Aggregate::Function::kAverage, amount}, group).noise,
          std::max(1.0, std::sqrt(values.size()) / (2 * kNoiseOfSum * ties))};
}

Estimate Trial::CountDifferent(const View::Column& column, size_t group) {
  const std::span<const uint32_t> rows = RowsOf(group);
  effort_.Spend(4.0 * static_cast<double>(rows.size()));
  sightings_.resize(std::max(sightings_.size(), column.data->code_count()));
  double count = 0;
  double lone = 0;
  for (const uint32_t row : rows) {
    const uint32_t code = column.codes[row];
    if (code == 0 || sightings_[code] == 2) continue;
    count += sightings_[code] == 0 ? 1 : 0;
    lone += sightings_[code]++ == 0 ? 1 : -1;
  }
  for (const uint32_t row : rows) sightings_[column.codes[row]] = 0;
  return {count, kNoiseOfSum * std::sqrt(lone)};
}

Estimate Trial::Compute(Aggregate aggregate, size_t group) {
  using enum Aggregate::Function;
  if (aggregate.function == kMedian) return MedianOf(aggregate.of, group);
  if (aggregate.function == kDistinct) {
    return CountDifferent(keying_.view->columns[aggregate.of], group);
  }
  if (aggregate.function == kRows || aggregate.function == kValues) {
    const std::span<const uint32_t> rows = RowsOf(group);
    auto count = static_cast<double>(rows.size());
    if (aggregate.function == kValues) {
      const View::Column& column = keying_.view->columns[aggregate.of];
      effort_.Spend(count);
      count = static_cast<double>(std::ranges::count_if(rows, [&](uint32_t row) {
        return column.codes.empty() ? !std::isnan(column.numbers[row]) : column.codes[row] != 0;
      }));
    }
    return {count, kNoiseOfSum * std::sqrt(count)};
  }
  const Moments moments = MomentsOf(aggregate.of, group);
  if (aggregate.function == kSum) return {moments.sum, kNoiseOfSum * std::sqrt(moments.squares)};
  if (moments.count == 0) return {};
  if (aggregate.function == kMinimum) return {moments.least};
  if (aggregate.function == kMaximum) return {moments.most};
  const double mean = moments.sum / moments.count;
  const double scatter = std::max(0.0, moments.squares - mean * moments.sum);
  const double noise = kNoiseOfMean * std::sqrt(scatter) / moments.count;
  return aggregate.function == kAverage
             ? Estimate{mean, noise}
             : Estimate{std::sqrt(scatter / (moments.count - 1)), noise / 2};
}

Estimate Trial::Of(Aggregate aggregate, size_t group) {
  effort_.Spend(kStepsOfCall);
  if (aggregate.function <= Aggregate::Function::kMaximum) return Compute(aggregate, group);
  const std::tuple key(aggregate.function, aggregate.of, group);
  if (const auto known = estimates_.find(key); known != estimates_.end()) return known->second;
  const Estimate estimate = Compute(aggregate, group);
  return estimates_[key] = estimate;
}

Estimate Trial::Of(const Measure& measure, size_t group) {
  const Estimate top = Of(measure.top, group);
  if (!measure.bottom) return top;
  if (measure.family != Measure::Family::kShare) {
    const double ratio = top.value / Of(*measure.bottom, group).value;
    // The two sums stray together, so take a ratio to stray as a mean of values that differ by a
    // tenth.
    return {ratio, 0.1 * kNoiseOfMean * std::abs(ratio) / std::sqrt(RowsOf(group).size() + 1)};
  }
  const std::tuple key(measure.top.function, measure.top.of, keying_.rows.size());
  if (!estimates_.contains(key)) {
    double whole = 0;
    for (size_t each = 0; each < keying_.rows.size(); ++each) {
      if (each == keying_.is_searched.size() || keying_.is_searched[each]) {
        whole += Of(measure.top, each).value;
      }
    }
    estimates_[key] = {whole};
  }
  const double whole = estimates_[key].value;
  return {top.value / whole, top.noise / std::abs(whole) / 2};
}

}  // namespace tablecheck::report
