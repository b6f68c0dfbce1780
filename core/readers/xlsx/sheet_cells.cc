#include "core/readers/xlsx/sheet_cells.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/readers/printed_sheet.h"
#include "core/values/floats.h"
#include "core/values/moments.h"

namespace tablecheck {
namespace {

// What XML cannot hold is written like _x000D_, and so is the underscore that starts such text.
std::optional<char> EscapeAt(std::string_view text) {
  constexpr int kLastAscii = 0x7F;
  int code = 0;
  const bool is_escape = text.size() >= 7 && text.starts_with("_x00") && text[6] == '_' &&
                         absl::ascii_isxdigit(text[4]) && absl::ascii_isxdigit(text[5]) &&
                         absl::SimpleHexAtoi(text.substr(4, 2), &code);
  return is_escape && code > kPrintedCr && code <= kLastAscii ? std::optional<char>(code)
                                                              : std::nullopt;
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
  out += '"';
  for (size_t at = 0; at < text.size(); ++at) {
    char byte = text[at];
    if (const std::optional<char> escaped =
            byte == '_' ? EscapeAt(text.substr(at)) : std::nullopt) {
      byte = *escaped;
      at += 6;
    }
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

void PrintSheetMoment(std::string_view text, std::string& out) {
  const std::optional<Moment> moment = ScanMoment(text);
  moment ? PrintInQuotes(*moment, out) : PrintSheetText(text, out);
}

}  // namespace tablecheck
