#include "core/readers/xlsx/sheet_cells.h"

#include <cmath>

#include <algorithm>
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/error.h"
#include "core/readers/printed_sheet.h"
#include "core/values/floats.h"
#include "core/values/moments.h"
#include "re2/re2.h"
#include "unicode/unistr.h"

namespace tablecheck {
namespace {

// What XML cannot hold is written like _x000D_, and so is the underscore that starts such text.
std::string Unescaped(std::string_view text) {
  std::string plain;
  icu::UnicodeString units;  // A pair of escapes may be one character.
  for (; !text.empty(); text.remove_prefix(1)) {
    int code = 0;
    if (text.size() >= 7 && text.starts_with("_x") && text[6] == '_' &&
        std::ranges::all_of(text.substr(2, 4), absl::ascii_isxdigit) &&
        absl::SimpleHexAtoi(text.substr(2, 4), &code) && code > kPrintedCr) {
      units.append(static_cast<char16_t>(code));
      text.remove_prefix(6);
      continue;
    }
    units.toUTF8String(plain) += text[0];
    units.remove();
  }
  return units.toUTF8String(plain);
}

// As [h]:mm:ss shows it. It is no number of days to whoever reads the sheet.
void PrintElapsed(int64_t milliseconds, std::string& out) {
  const int64_t size = std::abs(milliseconds);
  const std::string time =
      PrintTimeOfDay(size / 1000 % 3600, static_cast<int32_t>(size % 1000) * 1'000'000);
  absl::StrAppendFormat(&out, "\"%s%02d%s\"", milliseconds < 0 ? "-" : "", size / 3'600'000,
                        time.substr(2));
}

// One moment has one spelling, so that it makes one group.
void PrintInQuotes(Moment moment, std::string& out) {
  moment.is_bare_date =
      moment.seconds % kSecondsPerDay == 0 && moment.nanoseconds == 0 && !moment.offset_seconds;
  absl::StrAppend(&out, "\"", PrintMoment(moment), "\"");
}

}  // namespace

void PrintSheetText(std::string_view text, std::string& out) {
  if (text.empty()) return;
  const std::string unescaped = text.find("_x") != text.npos ? Unescaped(text) : "";
  out += '"';
  for (const char byte : unescaped.empty() ? text : unescaped) {
    if (byte == '"') out += '"';
    out += byte == '\n' ? kPrintedLf : (byte == '\r' ? kPrintedCr : byte);
  }
  out += '"';
}

absl::Status PrintSheetNumber(std::string_view text, Shown shown, bool counts_from_1904,
                              std::string& out) {
  // A decimal of 15 digits reads back from its double, so it needs no trip through one.
  constexpr size_t kSureDigits = 15;
  const std::optional<ShortDecimal> usual =
      text.size() <= kSureDigits ? ScanShortDecimal(text) : std::nullopt;
  if (shown == Shown::kNumber && usual && usual->units != 0 &&
      (usual->scale == 0 || !text.ends_with('0'))) {
    out += text;
    return absl::OkStatus();
  }
  double value = 0;
  if (!absl::SimpleAtod(text, &value) || !std::isfinite(value)) {
    return BrokenWorkbook(Quote(text) + " is stored as a number");
  }
  if (shown == Shown::kNumber) {
    out += value == 0 ? "0" : PrintFloat(value);
    return absl::OkStatus();
  }
  // Excel shows no day past 9999, or before its first. It also counts a 29 February 1900.
  constexpr double kEndDay = 2'958'466;
  constexpr int64_t kFalseLeapDay = 60;
  constexpr int64_t kMillisecondsPerDay = kSecondsPerDay * 1000;
  if (shown == Shown::kElapsed && std::abs(value) < kEndDay) {
    PrintElapsed(std::llround(value * kMillisecondsPerDay), out);
    return absl::OkStatus();
  }
  const int64_t milliseconds =
      value >= 0 && value < kEndDay ? std::llround(value * kMillisecondsPerDay) : -1;
  const int64_t day = milliseconds / kMillisecondsPerDay;
  if (milliseconds < 0 || (day == kFalseLeapDay && !counts_from_1904)) {
    out += "#DATE!";
    return absl::OkStatus();
  }
  Moment moment{milliseconds / 1000, static_cast<int32_t>(milliseconds % 1000) * 1'000'000};
  if (day == 0 && (shown == Shown::kTime || !counts_from_1904)) {
    absl::StrAppend(&out, "\"", PrintTimeOfDay(moment.seconds, moment.nanoseconds), "\"");
    return absl::OkStatus();
  }
  moment.seconds += counts_from_1904 ? Midnight(1904, 1, 1).value()
                                     : Midnight(1899, 12, day < kFalseLeapDay ? 31 : 30).value();
  PrintInQuotes(moment, out);
  return absl::OkStatus();
}

void PrintSheetMoment(std::string_view text, Shown shown, std::string& out) {
  // Strict files print all the digits of a float, and give a time of day alone or on day zero.
  static const RE2 pattern(R"((\d{4}-\d\d-\d\d)?T?(\d\d:\d\d:\d\d)(\.\d+)?Z?)");
  std::string date;
  std::string time;
  std::string fraction;
  const bool is_strict = RE2::FullMatch(text, pattern, &date, &time, &fraction);
  const bool is_time = is_strict && (date.empty() || (date < "1900" && shown != Shown::kDate));
  std::optional<Moment> moment =
      is_time ? ScanTimeOfDay(time) : ScanMoment(is_strict ? date + "T" + time : text);
  if (!moment) return PrintSheetText(text, out);
  if (double seconds = 0; is_strict && absl::SimpleAtod("0" + fraction, &seconds)) {
    const int64_t milliseconds = std::llround(seconds * 1000);
    moment->seconds += milliseconds / 1000;
    moment->nanoseconds = static_cast<int32_t>(milliseconds % 1000) * 1'000'000;
    if (text.ends_with('Z')) moment->offset_seconds = 0;
  }
  if (!is_time) return PrintInQuotes(*moment, out);
  absl::StrAppend(&out, "\"", PrintTimeOfDay(moment->seconds, moment->nanoseconds), "\"");
}

}  // namespace tablecheck
