// Our reading of dates and timestamps, against Abseil's calendar.
#include "core/values/moments.h"

#include <gtest/gtest.h>

#include <random>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"

namespace tablecheck {
namespace {

constexpr absl::CivilSecond kEpoch(1970);

// Abseil carries a day that does not exist into the next month.
std::optional<int64_t> Midnight(int year, int month, int day) {
  const absl::CivilSecond civil(year, month, day);
  if (civil.month() != month || civil.day() != day) return std::nullopt;
  return civil - kEpoch;
}

std::optional<int64_t> SecondsOf(const std::optional<Moment>& moment) {
  return moment ? std::optional(moment->seconds) : std::nullopt;
}

TEST(ScanDate, AgreesWithTheCalendar) {
  for (int year = 0; year <= 9999; year += year >= 1890 && year < 2110 ? 1 : 10) {
    for (int month = 0; month <= 13; ++month) {
      for (const int day : {0, 1, 15, 28, 29, 30, 31, 32}) {
        const std::string text = absl::StrFormat("%04d-%02d-%02d", year, month, day);
        ASSERT_EQ(ScanDate(text), Midnight(year, month, day)) << text;
        ASSERT_EQ(SecondsOf(ScanMoment(text)), Midnight(year, month, day)) << text;
      }
    }
  }
}

TEST(ScanDate, AgreesWithTheCalendarForAnyByteInAnyPlace) {
  const std::string date = "2024-02-29";
  for (size_t at = 0; at < date.size(); ++at) {
    for (int byte = 0; byte < 256; ++byte) {
      std::string text = date;
      text[at] = static_cast<char>(byte);
      std::optional<int64_t> expected;
      if (date[at] == '-' ? byte == '-' : absl::ascii_isdigit(byte)) {
        expected = Midnight(std::stoi(text), std::stoi(text.substr(5)), std::stoi(text.substr(8)));
      }
      ASSERT_EQ(ScanDate(text), expected) << text;
    }
  }
}

TEST(ScanMoment, ReadsWhatAbseilWrites) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937_64 random(0);
  for (int trial = 0; trial < 5000; ++trial) {
    const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
    const absl::CivilSecond civil = absl::CivilSecond(1000) + below(kSecondsPerDay * 365 * 9000);
    const auto last_place = static_cast<int64_t>(kPowersOfTen[trial % 10]);
    const int64_t nanoseconds = below(1'000'000'000) / last_place * last_place;
    const int offset = static_cast<int>(below(113) - 56) * 15 * 60;
    const absl::TimeZone zone = absl::FixedTimeZone(offset);
    const absl::Time time = absl::FromCivil(civil, zone) + absl::Nanoseconds(nanoseconds);
    for (const std::string_view format : {"%Y-%m-%dT%H:%M:%E*S%Ez", "%Y-%m-%d %H:%M:%E9S %z",
                                          "%Y%m%dT%H%M%E*S%z", " %Y-%m-%d %H:%M:%E12S "}) {
      const std::string text = absl::FormatTime(format, time, zone);
      const std::optional<Moment> moment = ScanMoment(text);
      ASSERT_EQ(SecondsOf(moment), civil - kEpoch) << text;
      ASSERT_EQ(moment->nanoseconds, nanoseconds) << text;
      ASSERT_EQ(moment->offset_seconds,
                format.ends_with('z') ? std::optional(offset) : std::nullopt)
          << text;
    }
  }
}

TEST(ScanMoment, AgreesWithTheCalendarForYearsOfSixDigits) {
  for (int year = -999'999; year <= 999'999; year += 111) {
    for (const auto& [month, day] : {std::pair(1, 1), {2, 29}, {12, 31}}) {
      const std::string text = absl::StrFormat("%+07d-%02d-%02d", year, month, day);
      ASSERT_EQ(SecondsOf(ScanMoment(text)), Midnight(year, month, day)) << text;
    }
  }
}

TEST(ScanMoment, RefusesWhatNoClockShows) {
  for (const std::string time : {"24:00:01", "24:00:00.5", "12:60", "12:00:60", "12:00:00.",
                                 "12:00:00.0000000001", "12:00+24:00", "12:00+1", "1200", "1:00"}) {
    EXPECT_FALSE(ScanMoment("2025-04-12 " + time)) << time;
  }
}

}  // namespace
}  // namespace tablecheck
