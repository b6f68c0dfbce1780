#include "core/check/explain/first_rows.h"

#include <cmath>

#include "core/engine/numbers.h"

namespace tablecheck {
namespace {

// Previews give a quarter of the counts below this, so one of them is no evidence.
constexpr int64_t kMinTellingCount = 20;
// Their averages crowd around the right one, and cover as many of the claims with two digits.
constexpr int64_t kMinTellingAverageDigits = 100;

}  // namespace

FirstRows::FirstRows(std::string_view function, const ClaimedNumber& claimed) : claimed_(claimed) {
  const Integer digits = claimed.value ? claimed.Digits() : 0;
  const bool is_count = function == "count";
  tries_rarer_previews_ = digits >= (is_count ? 100 : 1'000);
  needs_own_size_ = is_count && digits < kMinTellingCount;
  is_telling_ = is_count || function == "sum" || function == "min" || function == "max" ||
                !claimed.places || digits >= kMinTellingAverageDigits;
  // Any other expression may be a count, or crowd around the right value.
  if (!is_count && !function.empty()) {
    any_size_ = digits.fits_slong_p() ? digits.get_si() / 100 : INT64_MAX;
  }
}

bool FirstRows::IsPreview(int64_t rows) const {
  return (IsCommonPreview(rows) || (tries_rarer_previews_ && IsRarerPreview(rows))) &&
         (!needs_own_size_ || claimed_.value == Fraction{Decimal(rows)});
}

std::optional<int64_t> FirstRows::Find(std::span<const PrefixTotals::Length> lengths,
                                       const Vector& values, const Slip& slip) const {
  const double rough = claimed_.value ? claimed_.value->ToRational().get_d() : 0;
  const double reach = std::pow(10.0, -claimed_.places.value_or(0)) + std::abs(rough) * 1e-6;
  std::optional<int64_t> odd_size;
  for (size_t i = 0; i < lengths.size() && is_telling_; ++i) {
    const auto [rows_read, rows_kept] = lengths[i];
    // The preview may have been of the table, or of the rows that the filter kept.
    const bool is_preview = IsPreview(rows_read) || IsPreview(rows_kept);
    if (!is_preview && (odd_size || rows_read > any_size_)) continue;
    const Value value = ValueAt(values, i);
    const bool is_far =
        !is_preview && value &&
        std::abs(value->dividend.ToDouble() / value->divisor.ToDouble() - rough) > reach;
    if (is_far || !slip.IsExplainedBy(value)) continue;
    if (is_preview) return rows_read;
    odd_size = rows_read;
  }
  return odd_size;
}

}  // namespace tablecheck
