#include "core/values/date_pattern.h"

#include <algorithm>
#include <array>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/values/calendar.h"

namespace tablecheck {
namespace {

enum Slot : uint8_t {
  kYear,
  kShortYear,
  kMonth,
  kDayOfMonth,
  kWeekday,  // From 1 for Sunday.
  kHour,
  kHalfDayHour,
  kHalfDay,  // 1 before noon, and then 2.
  kMinute,
  kSecond,
  kMillisecond,
  kMicrosecond,
  // These can only be printed.
  kDayOfYear,
  kIsoWeekday,
  kQuarter,
  kIsoYear,
  kIsoWeek,
  kWeekOfYear,
  kWeekOfMonth,
  kSlotCount,
};

constexpr auto kWeekdays = std::to_array<std::string_view>(
    {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"});
constexpr auto kHalfDays = std::to_array<std::string_view>({"AM", "PM"});

std::array<int, kSlotCount> SlotsOf(const Moment& moment) {
  const Day day(moment.seconds);
  const auto second = static_cast<int>(SecondsIntoDay(moment.seconds));
  const int year = day.year > 0 ? day.year : 1 - day.year;
  const int hour = second / 3600;
  return {year,
          year % 100,
          day.month,
          day.day,
          day.iso_weekday() % 7 + 1,
          hour,
          (hour + 11) % 12 + 1,
          hour / 12 + 1,
          second / 60 % 60,
          second % 60,
          moment.nanoseconds / 1'000'000,
          moment.nanoseconds / 1'000,
          day.day_of_year(),
          day.iso_weekday(),
          (day.month + 2) / 3,
          day.thursday().year,
          day.iso_week(),
          (day.day_of_year() + 6) / 7,
          (day.day + 6) / 7};
}

bool TakeIgnoringCase(std::string_view& text, std::string_view start) {
  if (!absl::StartsWithIgnoreCase(text, start)) return false;
  text.remove_prefix(start.size());
  return true;
}

}  // namespace

struct DatePattern::Symbol {
  // A number is cut to its width only if another follows it at once.
  std::optional<int> Take(std::string_view& text, bool is_cut) const {
    text = absl::StripLeadingAsciiWhitespace(text);
    for (size_t i = 0; i < words.size(); ++i) {
      if (TakeIgnoringCase(text, words[i].substr(0, width))) return static_cast<int>(i + 1);
    }
    int value = 0;
    size_t count = 0;
    const bool is_fraction = slot == kMillisecond || slot == kMicrosecond;
    const size_t most = is_cut || is_fraction ? width : std::max<size_t>(width, 4);
    for (; count < std::min(most, text.size()) && absl::ascii_isdigit(text[count]); ++count) {
      value = value * 10 + (text[count] - '0');
    }
    if (!words.empty() || count == 0) return std::nullopt;
    text.remove_prefix(count);
    if (!is_cut && !text.empty() && absl::ascii_isdigit(text[0])) return std::nullopt;
    if (slot == kShortYear && count == 3) return std::nullopt;
    if (slot == kShortYear && count < 3) return value + (value < 70 ? 2000 : 1900);
    return is_fraction ? value * static_cast<int>(kPowersOfTen[width - count]) : value;
  }

  // In upper or in lower case, or for a name also capitalized.
  bool IsSpeltAs(std::string_view text) const {
    const std::string lower = absl::AsciiStrToLower(name);
    return text == name || text == lower ||
           (words.size() > 2 && text == absl::StrCat(name.substr(0, 1), lower.substr(1)));
  }

  std::string_view name;
  Slot slot;
  size_t width;
  std::span<const std::string_view> words;
};

absl::StatusOr<DatePattern> DatePattern::Parse(std::string_view text) {
  // A name comes before those that it starts with.
  static constexpr auto kSymbols = std::to_array<Symbol>({
      {"YYYY", kYear, 4},
      {"YY", kShortYear, 2},
      {"MONTH", kMonth, 9, kMonthNames},
      {"MON", kMonth, 3, kMonthNames},
      {"MM", kMonth, 2},
      {"DAY", kWeekday, 9, kWeekdays},
      {"DY", kWeekday, 3, kWeekdays},
      {"DDD", kDayOfYear, 3},
      {"DD", kDayOfMonth, 2},
      {"D", kWeekday, 1},
      {"HH24", kHour, 2},
      {"HH12", kHalfDayHour, 2},
      {"HH", kHalfDayHour, 2},
      {"AM", kHalfDay, 2, kHalfDays},
      {"PM", kHalfDay, 2, kHalfDays},
      {"MI", kMinute, 2},
      {"SS", kSecond, 2},
      {"MS", kMillisecond, 3},
      {"US", kMicrosecond, 6},
      {"IYYY", kIsoYear, 4},
      {"IW", kIsoWeek, 2},
      {"ID", kIsoWeekday, 1},
      {"Q", kQuarter, 1},
      {"WW", kWeekOfYear, 2},
      {"W", kWeekOfMonth, 1},
  });
  DatePattern pattern;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view start = rest;
    Part& part = pattern.parts_.emplace_back();
    if (absl::ConsumePrefix(&rest, "\"")) {
      part.text = rest.substr(0, rest.find('"'));
      rest.remove_prefix(std::min(rest.size(), part.text.size() + 1));
      continue;
    }
    if (!absl::ascii_isalpha(rest[0]) && rest[0] != '\\') {
      part.text = rest.substr(0, 1);
      rest.remove_prefix(1);
      continue;
    }
    part.is_padded = !TakeIgnoringCase(rest, "FM");
    part.symbol = std::ranges::find_if(kSymbols, [&](const Symbol& symbol) {
      return absl::StartsWithIgnoreCase(rest, symbol.name);
    });
    // PostgreSQL gives each of these another meaning than its pieces have.
    const bool is_other =
        absl::StartsWithIgnoreCase(rest, "SSSS") || absl::StartsWithIgnoreCase(rest, "IDDD");
    if (part.symbol == kSymbols.end() || is_other ||
        !part.symbol->IsSpeltAs(rest.substr(0, part.symbol->name.size()))) {
      return Refusal(kUnsupportedSql, "",
                     absl::StrCat("the pattern ", Quote(text), " is not supported from ",
                                  Quote(start), " on; put plain letters in double quotes"));
    }
    part.text = rest.substr(0, part.symbol->name.size());
    rest.remove_prefix(part.text.size());
  }
  return pattern;
}

bool DatePattern::has_date() const {
  return std::ranges::any_of(parts_, [](const Part& part) {
    return part.symbol != nullptr &&
           (part.symbol->slot < kHour || part.symbol->slot > kMicrosecond);
  });
}

bool DatePattern::is_scannable() const {
  return std::ranges::all_of(parts_, [](const Part& part) {
    return part.symbol == nullptr || part.symbol->slot <= kMicrosecond;
  });
}

void DatePattern::Print(const Moment& moment, std::string& out) const {
  const std::array<int, kSlotCount> slots = SlotsOf(moment);
  for (const auto& [symbol, text, is_padded] : parts_) {
    if (symbol == nullptr) {
      out += text;
      continue;
    }
    const int value = slots[symbol->slot];
    const bool is_fraction = symbol->slot == kMillisecond || symbol->slot == kMicrosecond;
    const auto width = static_cast<int>(is_padded || is_fraction ? symbol->width : 0);
    if (symbol->words.empty()) {
      absl::StrAppendFormat(&out, "%0*d", width, value);
      continue;
    }
    std::string word(symbol->words[value - 1].substr(0, symbol->width));
    if (absl::ascii_islower(text[0])) absl::AsciiStrToLower(&word);
    if (absl::ascii_isupper(text[1])) absl::AsciiStrToUpper(&word);
    absl::StrAppendFormat(&out, "%-*s", width, word);
  }
}

std::optional<Moment> DatePattern::Scan(std::string_view text) const {
  std::array<std::optional<int>, kSlotCount> slots;
  for (const Part& part : parts_) {
    if (part.symbol != nullptr) {
      const Slot slot = part.symbol->slot == kShortYear ? kYear : part.symbol->slot;
      // The time of day may stop short.
      if (text.empty() && slot >= kHour) continue;
      const Symbol* const next = &part != &parts_.back() ? (&part)[1].symbol : nullptr;
      const std::optional<int> value =
          part.symbol->Take(text, next != nullptr && next->words.empty());
      // In Java's patterns mm is the minute, and here it is the month again.
      if (!value || slots[slot].value_or(*value) != value) return std::nullopt;
      slots[slot] = value;
    } else if (!absl::ConsumePrefix(&text, part.text) && !text.empty() &&
               !absl::ascii_isalnum(text[0])) {
      text.remove_prefix(1);  // Any separator will do for another.
    }
  }
  // PostgreSQL drops what is left, such as a time after a date. A digit would belong to a field.
  if (!text.empty() && absl::ascii_isdigit(text[0])) return std::nullopt;
  const int year = slots[kYear].value_or(0);
  int hour = slots[kHour].value_or(0);
  if (const auto clock = slots[kHalfDayHour]) {
    if (*clock < 1 || *clock > 12) return std::nullopt;
    hour = *clock % 12 + (slots[kHalfDay] == 2 ? 12 : 0);
  } else if (slots[kHalfDay]) {
    return std::nullopt;
  }
  const std::optional<int64_t> midnight =
      Midnight(year, slots[kMonth].value_or(1), slots[kDayOfMonth].value_or(1));
  const int minute = slots[kMinute].value_or(0);
  const int second = slots[kSecond].value_or(0);
  if (!midnight || hour > 23 || minute > 59 || second > 59) return std::nullopt;
  return Moment{*midnight + (hour * 3600 + minute * 60 + second),
                slots[kMicrosecond].value_or(slots[kMillisecond].value_or(0) * 1'000) * 1'000};
}

}  // namespace tablecheck
