#include "core/audit/first_rows.h"

#include <algorithm>
#include <set>

#include "core/audit/causes.h"

namespace tablecheck::audit {
namespace {

constexpr int64_t kMaxAnySize = 10'000;

// Round numbers, and where spreadsheets cut a table off.
const std::set<int64_t>& PreviewSizes() {
  static const auto& sizes = *[] {
    auto* all = new std::set<int64_t>{5,       6,         15,        25,       150,    250,
                                      1'024,   1'500,     2'500,     25'000,   65'535, 65'536,
                                      250'000, 1'048'575, 1'048'576, INT64_MAX};
    for (int64_t power = 10; power <= 1'000'000'000; power *= 10) {
      for (int64_t digit = 1; digit <= 9; ++digit) {
        if (power == 10 || digit <= 5) all->insert(digit * power);
      }
    }
    return all;
  }();
  return sizes;
}

int64_t AnySizeLimit(const Aggregate& aggregate) {
  const Function function = aggregate.measure.function;
  // A running minimum or maximum takes few values, and p/q must be met exactly.
  if (function == Function::kMin || function == Function::kMax || !aggregate.claimed.places) {
    return kMaxAnySize;
  }
  const Integer digits = aggregate.claimed.Digits();
  if (digits < 1'000) return 1'000;
  return digits < 100 * kMaxAnySize ? digits.get_si() / 100 : kMaxAnySize;
}

}  // namespace

FirstRowsWatch::FirstRowsWatch(const Aggregate& aggregate, std::optional<Rounding> rounding)
    : aggregate_(aggregate),
      rounding_(rounding),
      any_size_limit_(AnySizeLimit(aggregate)),
      low_(aggregate.claimed.value),
      high_(aggregate.claimed.value) {
  if (const std::optional<int> places = aggregate.claimed.places; places && low_ && high_) {
    const Decimal last_place =
        *places >= 0 ? Decimal(1, *places) : Decimal(Integer(PowerOfTen(-*places)), 0);
    low_->dividend += last_place * Decimal(-1);
    high_->dividend += last_place;
  }
}

int64_t FirstRowsWatch::NextSize(int64_t rows) {
  return rows < kMaxAnySize ? rows + 1 : *PreviewSizes().upper_bound(rows);
}

void FirstRowsWatch::Observe(const Aggregation& aggregation, int64_t rows_read) {
  if (is_preview_match_) return;
  Value value = aggregation.Result(0, aggregate_.measure);
  if (value < low_ || value > high_) return;
  // The preview may have been of the table, or of the rows that the filter kept.
  const int64_t rows_matched = aggregation.row_count(0);
  const bool is_preview =
      PreviewSizes().contains(rows_read) || PreviewSizes().contains(rows_matched);
  if (!is_preview && (match_ || rows_read > any_size_limit_ || rows_matched == 0)) return;
  if (!Reproduces(value, aggregate_.claimed, rounding_)) return;
  match_ = {rows_read, std::move(value)};
  is_preview_match_ = is_preview;
}

}  // namespace tablecheck::audit
