#include "core/values/cell_class.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "core/values/spellings.h"
#include "core/values/spelt_dates.h"

namespace tablecheck {
namespace {

CellClass ClassOf(const Moment& moment) {
  if (moment.is_bare_date) return CellClass::kDate;
  return moment.offset_seconds ? CellClass::kInstant : CellClass::kTimestamp;
}

}  // namespace

CellClass Classify(std::string_view text) {
  if (ScanShortDecimal(text)) return CellClass::kNumber;
  const auto* const digit = std::ranges::find_if(text, absl::ascii_isdigit);
  if (digit == text.end() || text.starts_with('#')) {
    if (ScanBoolean(text)) return CellClass::kBoolean;
    return LooksLikeNull(text) ? CellClass::kMark : CellClass::kWord;
  }
  // No month and no currency runs into its digits, as the letters of an id do.
  if (digit != text.begin() && absl::ascii_isalpha(digit[-1])) return CellClass::kWord;
  if (const std::optional<Moment> moment = ScanMoment(text)) return ClassOf(*moment);
  if (const std::optional<SpeltDate> date = SpeltDate::Scan(text)) {
    return ClassOf(date->month_first ? *date->month_first : date->day_first.value());
  }
  if (ScanTimeOfDay(text)) return CellClass::kTime;
  if (!CouldBeNumber(text)) return CellClass::kWord;
  return HasLeadingZero(text) ? CellClass::kCode : CellClass::kNumber;
}

CellClass Classify(const Cell& cell) {
  if (cell.kind() == Cell::Kind::kText) return Classify(cell.text());
  return cell.kind() == Cell::Kind::kBoolean ? CellClass::kBoolean : CellClass::kNumber;
}

}  // namespace tablecheck
