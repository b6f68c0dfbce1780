#include "core/check/explain/first_rows.h"

#include <algorithm>
#include <array>

namespace tablecheck {
namespace {

constexpr int64_t kMaxAnySize = 10'000;
// Previews give a quarter of the counts below this, so one of them is no evidence.
constexpr int64_t kMinTellingCount = 20;
// Their averages crowd around the right one, and cover as many of the claims with two digits.
constexpr int64_t kMinTellingAverageDigits = 100;

// What head() and LIMIT usually give, and where spreadsheets cut a table off.
constexpr auto kCommonPreviews =
    std::to_array<int64_t>({5, 10, 20, 50, 100, 500, 1'000, 5'000, 10'000, 65'535, 65'536, 100'000,
                            1'000'000, 1'048'575, 1'048'576});
constexpr auto kRarerPreviews = std::to_array<int64_t>(
    {6,      15,     25,     30,     40,     60,      70,      80,      90,      150,
     200,    250,    300,    400,    1'024,  1'500,   2'000,   2'500,   3'000,   4'000,
     20'000, 25'000, 30'000, 40'000, 50'000, 200'000, 250'000, 300'000, 400'000, 500'000});

int64_t After(std::span<const int64_t> sizes, int64_t rows) {
  const auto next = std::ranges::upper_bound(sizes, rows);
  return next != sizes.end() ? *next : FirstRowsWatch::kNever;
}

}  // namespace

FirstRowsWatch::FirstRowsWatch(Measure measure, const Claimed& claimed, const Closeness& closeness)
    : measure_(measure), claimed_(claimed), closeness_(closeness) {
  const Integer digits = claimed.value ? claimed.Digits() : 0;
  const bool is_count = !NeedsNumbers(measure.function);
  tries_rarer_previews_ = digits >= (is_count ? 100 : 1'000);
  needs_own_size_ = is_count && digits < kMinTellingCount;
  is_done_ =
      measure.function == Function::kAvg && claimed.places && digits < kMinTellingAverageDigits;
  if (!is_count) any_size_limit_ = digits < 100 * kMaxAnySize ? digits.get_si() / 100 : kMaxAnySize;
}

bool FirstRowsWatch::IsPreview(int64_t rows) const {
  return std::ranges::binary_search(kCommonPreviews, rows) ||
         (tries_rarer_previews_ && std::ranges::binary_search(kRarerPreviews, rows));
}

int64_t FirstRowsWatch::NextPreview(int64_t rows) {
  return std::min(After(kCommonPreviews, rows), After(kRarerPreviews, rows));
}

int64_t FirstRowsWatch::NextSize(int64_t rows) const {
  if (is_done_) return kNever;
  return rows < any_size_limit_ ? rows + 1 : NextPreview(rows);
}

void FirstRowsWatch::Observe(const Aggregation& aggregation, int64_t rows_read,
                             int64_t rows_matched) {
  // The preview may have been of the table, or of the rows that the filter kept.
  const auto fits = [&](int64_t rows) {
    return IsPreview(rows) && (!needs_own_size_ || claimed_.value == Fraction{Decimal(rows)});
  };
  const bool is_preview = fits(rows_read) || fits(rows_matched);
  if (is_done_ || rows_matched == 0) return;
  if (!is_preview && (match_ || rows_read > any_size_limit_)) return;
  Value value = aggregation.Result(0, measure_);
  if (!claimed_.CouldComeFrom(value, closeness_)) return;
  match_ = {rows_read, std::move(value)};
  is_done_ = is_preview;
}

}  // namespace tablecheck
