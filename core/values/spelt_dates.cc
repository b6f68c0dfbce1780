#include "core/values/spelt_dates.h"

#include <array>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"
#include "core/values/date_pattern.h"
#include "core/values/spellings.h"

namespace tablecheck {
namespace {

// Ten thousand years, after which the calendar repeats.
constexpr int64_t kFarSeconds = 3'652'425 * kSecondsPerDay;

// A number or a month's name.
struct DatePart {
  bool is_name() const { return digits == 0; }
  bool is_short() const { return digits == 1 || digits == 2; }

  int value = 0;
  size_t digits = 0;
};

std::optional<DatePart> TakeDatePart(std::string_view& text) {
  DatePart part{.digits = LeadingDigits(text)};
  if (part.digits > 4) return std::nullopt;
  if (part.digits > 0) {
    if (!absl::SimpleAtoi(text.substr(0, part.digits), &part.value)) return std::nullopt;
    text.remove_prefix(part.digits);
    for (const std::string_view ending : {"st", "nd", "rd", "th"}) {
      if (part.is_short() && absl::ConsumePrefix(&text, ending)) break;
    }
    return part;
  }
  const std::string_view word =
      text.substr(0, std::ranges::find_if_not(text, absl::ascii_isalpha) - text.begin());
  for (const std::string_view name : kMonthNames) {
    ++part.value;
    if (word.size() < 3 || !absl::StartsWithIgnoreCase(name, word)) continue;
    text.remove_prefix(word.size());
    return part;
  }
  return std::nullopt;
}

std::string_view TakeDateSeparator(std::string_view& text) {
  for (const std::string_view separator : {"/", "-", ". ", ".", ", ", "  ", " "}) {
    if (absl::ConsumePrefix(&text, separator)) return separator;
  }
  return "";
}

// What follows a date, as a moment on the first day of 1970.
std::optional<Moment> ScanEitherClock(std::string_view text) {
  if (text.empty()) return Moment{.is_bare_date = true};
  if (!absl::ConsumePrefix(&text, "T") && !absl::ConsumePrefix(&text, ", ") &&
      !text.starts_with(' ')) {
    return std::nullopt;
  }
  std::string time(absl::StripLeadingAsciiWhitespace(text));
  if (LeadingDigits(time) == 1) time.insert(0, "0");
  const std::optional<Moment> plain = ScanTimeOfDay(time);
  return plain ? plain : ScanMoment("1970-01-01 " + time);
}

// Mar 2025 or 03/2025, as its first day. Mar-25 has a short year.
std::optional<SpeltDate> ScanMonth(std::string_view text) {
  const std::optional<DatePart> month = TakeDatePart(text);
  const std::string_view separator = TakeDateSeparator(text);
  const std::optional<DatePart> year = TakeDatePart(text);
  if (month && month->is_name() && !separator.empty() && year && year->digits == 2 &&
      text.empty()) {
    return SpeltDate{Moment{.is_bare_date = true}, Moment{.is_bare_date = true}, false, true};
  }
  if (!month || !year || year->digits != 4 || year->value < 1900 || year->value >= 2200 ||
      !text.empty() ||
      !(month->is_name() ? !separator.empty() : month->is_short() && separator == "/")) {
    return std::nullopt;
  }
  const std::optional<int64_t> midnight = Midnight(year->value, month->value, 1);
  if (!midnight) return std::nullopt;
  const Moment start{.seconds = *midnight, .is_bare_date = true};
  return SpeltDate{start, start};
}

}  // namespace

std::optional<SpeltDate> SpeltDate::Scan(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (const std::optional<SpeltDate> month = ScanMonth(text)) return month;
  std::array<DatePart, 3> parts;
  std::array<std::string_view, 2> separators;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) {
      separators[i - 1] = TakeDateSeparator(text);
      if (separators[i - 1].empty()) return std::nullopt;
    }
    const std::optional<DatePart> part = TakeDatePart(text);
    if (!part) return std::nullopt;
    parts[i] = *part;
  }
  const bool is_year_first = parts[0].digits == 4;
  const bool has_name = parts[0].is_name() || parts[1].is_name();
  const DatePart year = parts[is_year_first ? 0 : 2];
  const DatePart month = parts[is_year_first || parts[1].is_name() ? 1 : 0];
  const DatePart day = parts[is_year_first ? 2 : (parts[1].is_name() ? 0 : 1)];
  SpeltDate date{.needs_order = !is_year_first && !has_name, .has_short_year = year.digits == 2};
  if (!day.is_short() || !(month.is_short() || month.is_name()) ||
      (year.digits != 4 && !date.has_short_year)) {
    return std::nullopt;
  }
  if (!has_name) {
    // 1.2.10 is as likely to be a version.
    const bool is_padded = month.digits == 2 && day.digits == 2;
    if (separators[0] != separators[1] || separators[0].find_first_of("/-.") != 0 ||
        (date.has_short_year && separators[0] != "/" && !is_padded)) {
      return std::nullopt;
    }
  }
  const std::optional<Moment> time = ScanEitherClock(text);
  const auto on = [&](int month_number, int day_number) {
    const std::optional<int64_t> midnight = Midnight(year.value, month_number, day_number);
    std::optional<Moment> moment = midnight ? time : std::nullopt;
    if (moment) moment->seconds += *midnight;
    return moment;
  };
  date.month_first = on(month.value, day.value);
  date.day_first = date.needs_order ? on(day.value, month.value) : date.month_first;
  return date.month_first || date.day_first ? std::optional(date) : std::nullopt;
}

std::optional<Moment> SpeltDate::In(DateOrder order) const {
  if (order == DateOrder::kIso || has_short_year || (order == DateOrder::kMixed && needs_order)) {
    return std::nullopt;
  }
  if (IsSettled(order)) return order == DateOrder::kMonthFirst ? month_first : day_first;
  if (!has_two_readings()) return month_first ? month_first : day_first;
  std::optional<Moment> far = order == DateOrder::kAsSpelt ? month_first : std::nullopt;
  if (far) far->seconds += kFarSeconds;
  return far;
}

std::optional<Moment> ScanMoment(std::string_view text, DateOrder order) {
  const std::optional<Moment> moment = ScanMoment(text);
  if (moment || order == DateOrder::kIso) return moment;
  const std::optional<SpeltDate> date = SpeltDate::Scan(text);
  return date ? date->In(order) : std::nullopt;
}

absl::Status NotAMoment(std::string_view text, DateOrder order) {
  const std::optional<SpeltDate> date = SpeltDate::Scan(text);
  const auto refuse = [&](std::string_view detail, const std::vector<Option>& options = {}) {
    return Refusal(kAmbiguousInput, "", absl::StrCat(Quote(text), detail), options);
  };
  if (!date) {
    return RefuseText(kWrongType, text, "is not a date like 2025-04-12 or 2025-04-12 14:30:00");
  }
  if (date->has_short_year) {
    return refuse(
        " has a year of two digits; write all four, or read it as in to_date(day, 'MM/DD/YY')");
  }
  if (order == DateOrder::kMixed) {
    return refuse(" is among dates with the day first and dates with the month first");
  }
  if (IsSettled(order)) {
    return refuse(absl::StrCat(" is no date with the ",
                               order == DateOrder::kDayFirst ? "day" : "month",
                               " first, which is how its column is read"));
  }
  const Option month_first{"date_order", "mdy"};
  const Option day_first{"date_order", "dmy"};
  if (!date->has_two_readings()) {
    return refuse(" is not an ISO date, and its column's first rows have none like it; use",
                  {date->month_first ? month_first : day_first});
  }
  return refuse(absl::StrCat(" could be ", PrintDate(date->month_first.value().seconds), " or ",
                             PrintDate(date->day_first.value().seconds), "; say"),
                {month_first, day_first});
}

}  // namespace tablecheck
