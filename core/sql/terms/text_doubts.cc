#include "core/sql/terms/text_doubts.h"

#include "absl/strings/str_cat.h"
#include "core/values/moments.h"
#include "core/values/spellings.h"
#include "core/values/spelt_dates.h"
#include "re2/re2.h"

namespace tablecheck {
namespace {

std::optional<Decimal> AsNumber(std::string_view text, NumberFormat format) {
  if (!Respell(text, format)) format = {};
  if (!Respell(text, format)) return std::nullopt;
  absl::StatusOr<WrittenNumber> number = ReadNumber(Cell::Text(text), format);
  return number.ok() ? std::optional(std::move(number->value)) : std::nullopt;
}

std::optional<Moment> AsMoment(std::string_view text) {
  const std::optional<Moment> moment = ScanMoment(text);
  return moment ? moment : ScanYearOrMonth(text);
}

// Such as "Dec 2024" or "12/2024", whose text is not in the order of time.
bool HasYearAfterMonth(std::string_view text) {
  static const RE2 pattern(
      R"((?i)(\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*|(^|\D)\d\d?[/.-]|\bq[1-4].?))"
      R"((19|20)\d\d\b)");
  return RE2::PartialMatch(text, pattern);
}

std::strong_ordering Order(const Moment& one, const Moment& other) {
  const bool have_offsets = one.offset_seconds && other.offset_seconds;
  const auto position = [&](const Moment& moment) {
    return std::pair(have_offsets ? Zone().ToInstant(moment) : moment.seconds, moment.nanoseconds);
  };
  return position(one) <=> position(other);
}

}  // namespace

std::optional<TextDoubt> DoubtAboutText(Comparison comparison, std::string_view literal,
                                        const NumberFormat& format) {
  const bool is_bound = comparison.if_less != comparison.if_greater;
  const auto differs = [=](std::string_view cell, std::strong_ordering by_value) {
    return comparison.Holds(cell <=> literal) != comparison.Holds(by_value);
  };
  if (const std::optional<Decimal> number = AsNumber(literal, format)) {
    if (!is_bound) return std::nullopt;
    return TextDoubt{"are numbers, and were put in the order of their text because of the quotes.",
                     [=](std::string_view cell) {
                       const std::optional<Decimal> value = AsNumber(cell, format);
                       return value && differs(cell, *value <=> *number);
                     }};
  }
  const bool is_time = ScanTimeOfDay(literal).has_value();
  const auto scan = is_time ? ScanTimeOfDay : AsMoment;
  const std::optional<Moment> moment = scan(literal);
  if (!moment && is_bound && (SpeltDate::Scan(literal) || HasYearAfterMonth(literal))) {
    return TextDoubt{"were compared as text with a date; CAST them to date.",
                     [](std::string_view /*cell*/) { return true; }};
  }
  if (!moment) return std::nullopt;
  return TextDoubt{is_time ? "are not times spelt as the filter's is, and were compared as text."
                           : "are not dates spelt as the filter's is, and were compared as text.",
                   [=](std::string_view cell) {
                     const std::optional<Moment> value = scan(cell);
                     return value ? differs(cell, Order(*value, *moment)) : is_bound;
                   }};
}

std::string OrderedAsText(std::string_view column) {
  return absl::StrCat(
      "Column ", Quote(column),
      " is text, and was put in the order of its text, not of its values; CAST it.");
}

bool IsLaterOn(std::string_view date, std::string_view text) {
  if (text.size() <= date.size() || !text.starts_with(date)) return false;
  const std::optional<Moment> moment = ScanMoment(text);
  return moment && (moment->seconds % kSecondsPerDay != 0 || moment->nanoseconds != 0);
}

}  // namespace tablecheck
