#include "core/report/read/number_words.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/report/read/scales.h"
#include "core/sql/syntax/tokens.h"

namespace tablecheck::report {
namespace {

constexpr std::string_view kSmallWords =
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen";
constexpr std::string_view kTensWords = "twenty thirty forty fifty sixty seventy eighty ninety";
constexpr std::string_view kPartWords = "half third quarter fifth sixth seventh eighth ninth tenth";

std::string AnyOf(std::string_view words) {
  return absl::StrCat("(?:", absl::StrReplaceAll(words, {{" ", "|"}}), ")");
}

std::optional<int> PlaceAmong(std::string_view word, std::string_view words) {
  for (int i = 0; const std::string_view each : absl::StrSplit(words, ' ')) {
    if (absl::EqualsIgnoreCase(word, each)) return i;
    ++i;
  }
  return std::nullopt;
}

// Of digits, or of words such as "twenty-five".
int64_t CountOf(std::string_view words) {
  int64_t count = 0;
  for (const std::string_view word : absl::StrSplit(words, absl::ByAnyChar(" -"))) {
    if (const auto small = PlaceAmong(word, kSmallWords)) count += *small + 1;
    if (const auto tens = PlaceAmong(word, kTensWords)) count += 10 * (*tens + 2);
    if (IsOneOf(word, "a an")) ++count;
    if (int64_t digits = 0; absl::SimpleAtoi(absl::StrReplaceAll(word, {{",", ""}}), &digits)) {
      count += digits;
    }
  }
  return count;
}

class WordFinder {
 public:
  explicit WordFinder(Prose& prose) : prose_(prose) {}

  std::vector<Mention> Run() && {
    const std::string small = AnyOf(kSmallWords);
    const std::string count =
        absl::StrCat("(?:", AnyOf(kTensWords), "(?:-", small, ")?|", small, ")");
    const auto words = [](std::string_view pattern) {
      return Spaced(absl::StrCat(R"((?i)\b(?:)", pattern, R"()\b)"));
    };
    static const RE2 idiom(words(absl::StrCat(
        "(?:first|second|last|other|latter|top|bottom|upper|lower)(?: |-)half|half(?: |-)year|"
        "half an hour|double(?: |-)(?:count|check|digit|entr)\\w*|(?:counted|count|counts) twice|"
        "a quarter (?:ago|earlier|later)|a third (?:time|party)")));
    prose_.ForEach(idiom, std::bind_front(&Prose::Mask, &prose_));

    static const RE2 odds(
        words(absl::StrCat("(?:", count, R"(|\d)(?: |-)(?:in|out of)(?: every)?(?: |-)(?:)", count,
                           R"(|\d{1,3}(?:,\d{3})*))")));
    prose_.ForEach(odds, [&](Span span) {
      static const RE2 sides(Spaced(R"((?is)(.+?)(?: |-)(?:in|out of)(?: every)?(?: |-)(.+))"));
      std::string parts;
      std::string whole;
      RE2::FullMatch(prose_.WordsIn(span), sides, &parts, &whole);
      // "3 out of 12" gives two counts, and the 5 of "2.5 in 10" is no count at all.
      const bool has_digits = absl::ascii_isdigit(parts[0]);
      static const RE2 more_digits(R"(\d[.,]$)");
      if (CountOf(parts) >= CountOf(whole) || prose_.SizeBefore(span.first, more_digits) > 0 ||
          (has_digits &&
           absl::StrContainsIgnoreCase(prose_.Between(span.first, span.second), "out"))) {
        return;
      }
      AddRatio(span, CountOf(parts), CountOf(whole));
    });

    static const RE2 fraction(
        words(absl::StrCat("(?:", small, "|an?)(?: |-)", AnyOf(kPartWords),
                           "s?|half(?: an?)? (?:thousand|million|billion)|half|halved")));
    prose_.ForEach(fraction, [&](Span span) {
      const std::string spaced = prose_.WordsIn(span);
      const std::string_view all = spaced;
      if (const int power = PowerOfWord(all.substr(all.rfind(' ') + 1))) {
        return AddRatio(span, static_cast<int64_t>(kPowersOfTen[power]), 2);
      }
      const size_t gap = all.find_last_of(" -");
      const std::string_view part = absl::StripSuffix(all.substr(gap + 1), "s");
      // Two quarters are more often six months than a half.
      static const RE2 of(Spaced(" (?:of|higher|lower|more|less)\\b"));
      if (absl::EqualsIgnoreCase(part, "quarter") && prose_.SizeAfter(span.second, of) == 0) return;
      AddRatio(span, gap == all.npos ? 1 : CountOf(all.substr(0, gap)),
               PlaceAmong(part, kPartWords).value_or(0) + 2);
    });

    static const RE2 sign(R"([½⅓⅔¼¾])");
    prose_.ForEach(sign, [&](Span span) { AddWords(span, {}); });

    static const RE2 zero(Spaced(R"((?i)\bzero [a-z]{2,}s\b)"));
    prose_.ForEach(zero,
                   [&](Span span) { AddWords({span.first, span.first + 4}, {Fraction(), 0}); });

    static const RE2 multiple(words("twice|(?:doubl|tripl|trebl|quadrupl)e[ds]?"));
    prose_.ForEach(multiple, [&](Span span) {
      const std::string_view word = prose_.Between(span.first, span.first + 2);
      AddRatio(span, IsOneOf(word, "qu") ? 4 : (IsOneOf(word, "tr") ? 3 : 2), 1);
    });

    static const RE2 cardinal(words(absl::StrCat(
        "(?:", count, "|a)(?: (?:hundred|thousand|million|billion|trillion|dozen|percent))+|",
        count, "(?:-?fold)?")));
    prose_.ForEach(cardinal, [&](Span span) {
      const std::string spaced = prose_.WordsIn(span);
      const std::string_view all = spaced;
      if (prose_.IsMasked(span.first) || absl::EqualsIgnoreCase(all, "one")) return;
      const int64_t units = CountOf(absl::StripSuffix(all, "fold"));
      AddWords(span, {Fraction{Decimal(absl::StrContains(all, "dozen") ? 12 * units : units)}, 0});
      Mention& mention = found_.back();
      mention.is_percent = absl::EndsWithIgnoreCase(all, "percent");
      for (const std::string_view word : absl::StrSplit(all, ' ')) {
        mention.Scale(PowerOfWord(word));
      }
      if (mention.is_percent) mention.Scale(-2);
    });
    return std::move(found_);
  }

 private:
  using Span = Prose::Span;

  void AddWords(Span span, ClaimedNumber number) {
    if (prose_.IsMasked(span.first)) return;
    prose_.Mask(span);
    found_.push_back({span.first, span.second, span.first, span.second, std::move(number)});
  }

  void AddRatio(Span span, int64_t parts, int64_t whole) {
    if (parts > 0 && whole > 0) AddWords(span, {Fraction{Decimal(parts), Decimal(whole)}});
  }

  Prose& prose_;
  std::vector<Mention> found_;
};

}  // namespace

std::vector<Mention> FindNumberWords(Prose& prose) { return WordFinder(prose).Run(); }

}  // namespace tablecheck::report
