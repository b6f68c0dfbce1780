#include "core/report/read/mentions.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/report/read/scales.h"
#include "core/sql/syntax/tokens.h"
#include "core/values/cell_class.h"
#include "re2/re2.h"

namespace tablecheck::report {
namespace {

constexpr size_t kContextBytes = 48;
constexpr size_t kMaxDigitBytes = 64;
constexpr std::string_view kSpace = R"([\s\x{A0}\x{202F}])";
constexpr std::string_view kSmallWords =
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen";
constexpr std::string_view kTensWords = "twenty thirty forty fifty sixty seventy eighty ninety";
constexpr std::string_view kPartWords = "half third quarter fifth sixth seventh eighth ninth tenth";

using Span = std::pair<size_t, size_t>;

std::string AnyOf(std::string_view words) {
  return absl::StrCat("(?:", absl::StrReplaceAll(words, {{" ", "|"}}), ")");
}

// Each space in it stands for any.
std::string Spaced(std::string_view pattern) {
  return absl::StrReplaceAll(pattern, {{" ", kSpace}});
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

class MentionFinder {
 public:
  MentionFinder(std::string_view text, bool decimal_comma)
      : text_(text), decimal_comma_(decimal_comma), is_masked_(text.size()) {}

  std::vector<Mention> Run() && {
    MaskDatesAndNames();
    FindWords();
    static const RE2 digits(
        R"((\d+(?:[.,]\d+|['’\x{A0}\x{202F}]\d{3}\b)*(?:[eE][-+]\d\d?|e\d\d?\b)?))");
    ForEach(digits, std::bind_front(&MentionFinder::AddDigits, this));
    std::ranges::sort(found_, {}, &Mention::digits_begin);
    for (size_t i = 0; i < found_.size(); ++i) {
      if (i + 1 < found_.size()) ShareUnitOfRange(found_[i], found_[i + 1]);
      Qualify(found_[i], i > 0 ? found_[i - 1].end : 0);
      found_[i].is_size_of_fall = IsSizeOfFall(found_[i]);
    }
    return std::move(found_);
  }

 private:
  Span SpanOf(std::string_view part) const {
    const size_t begin = part.data() - text_.data();
    return {begin, begin + part.size()};
  }
  void ForEach(const RE2& pattern, absl::FunctionRef<void(Span)> visit) const {
    std::string_view part;
    for (size_t at = 0; pattern.Match(text_, at, text_.size(), RE2::UNANCHORED, &part, 1);) {
      Work::PollSometimes();
      at = SpanOf(part).second;
      visit(SpanOf(part));
    }
  }
  // The size of what `pattern`, which ends in $, matches before that place.
  size_t SizeBefore(size_t at, const RE2& pattern, size_t limit = 0) const {
    std::string_view part;
    const size_t start = std::min(at, std::max(limit, at - std::min(at, kContextBytes)));
    return pattern.Match(text_.substr(0, at), start, at, RE2::UNANCHORED, &part, 1) ? part.size()
                                                                                    : 0;
  }
  size_t SizeAfter(size_t at, const RE2& pattern) const {
    std::string_view part;
    const size_t end = std::min(text_.size(), at + kContextBytes);
    return pattern.Match(text_, at, end, RE2::ANCHOR_START, &part, 1) ? part.size() : 0;
  }
  std::string_view Between(size_t begin, size_t end) const {
    return text_.substr(begin, end - begin);
  }
  // With a plain space for each line's end or space of another kind.
  std::string WordsIn(Span span) const {
    static const RE2 space(kSpace);
    std::string words(Between(span.first, span.second));
    RE2::GlobalReplace(&words, space, " ");
    return words;
  }
  void Mask(Span span) {
    for (size_t at = span.first; at < span.second; ++at) is_masked_[at] = true;
  }

  void MaskDatesAndNames() {
    constexpr std::string_view kMonth =
        R"((?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|)"
        R"(Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b\.?)";
    constexpr std::string_view kDay = R"((?:[0-2]?\d|3[01])(?:st|nd|rd|th)?)";
    static const RE2 pattern(Spaced(absl::StrCat(
        R"(\b(?:(?:19|20)\d\d[-/.]\d\d?[-/.]\d\d?(?:T[\d:.]+)?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?\b|)",
        R"(\d\d?/(?:19|20)\d\d\b|(?:1[89]|20)\d\d[-–/](?:\d\d){1,2}\b|(?:\d\d)?\d0'?s\b|)", kDay,
        "(?: ?[-–] ?", kDay, R"()?\.?(?: |-)(?:of )?)", kMonth, R"((?:-\d\d\b)?|)", kMonth,
        R"((?: |-))", kDay, "(?: ?[-–] ?", kDay, R"()?\b|)", "[Ii]n ", kMonth,
        R"(|\d\d?:\d\d(?::\d\d)?\b|\d\d? ?[ap]\.?m\b|https?://\S+|)",
        R"((?i:table|figure|fig\.|chart|exhibit|section|chapter|page|appendix|note|step|week|)",
        R"(quarter|no\.|version) \d{1,2}(?:\.\d+)*\b)|\[\^?\d+\]|[#'’\\]\d+\b|)",
        R"((?m:^ *\(?\d\d?[.)] ))")));
    ForEach(pattern, std::bind_front(&MentionFinder::Mask, this));
  }

  void AddWords(Span span, ClaimedNumber number) {
    if (is_masked_[span.first]) return;
    Mask(span);
    found_.push_back({span.first, span.second, span.first, span.second, std::move(number)});
  }

  void AddRatio(Span span, int64_t parts, int64_t whole) {
    if (parts > 0 && whole > 0) AddWords(span, {Fraction{Decimal(parts), Decimal(whole)}});
  }

  void FindWords() {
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
    ForEach(idiom, std::bind_front(&MentionFinder::Mask, this));

    static const RE2 odds(
        words(absl::StrCat("(?:", count, R"(|\d)(?: |-)(?:in|out of)(?: every)?(?: |-)(?:)", count,
                           R"(|\d{1,3}(?:,\d{3})*))")));
    ForEach(odds, [&](Span span) {
      static const RE2 sides(Spaced(R"((?is)(.+?)(?: |-)(?:in|out of)(?: every)?(?: |-)(.+))"));
      std::string parts;
      std::string whole;
      RE2::FullMatch(WordsIn(span), sides, &parts, &whole);
      // "3 out of 12" gives two counts, and the 5 of "2.5 in 10" is no count at all.
      const bool has_digits = absl::ascii_isdigit(parts[0]);
      static const RE2 more_digits(R"(\d[.,]$)");
      if (CountOf(parts) >= CountOf(whole) || SizeBefore(span.first, more_digits) > 0 ||
          (has_digits && absl::StrContainsIgnoreCase(Between(span.first, span.second), "out"))) {
        return;
      }
      AddRatio(span, CountOf(parts), CountOf(whole));
    });

    static const RE2 fraction(
        words(absl::StrCat("(?:", small, "|an?)(?: |-)", AnyOf(kPartWords),
                           "s?|half(?: an?)? (?:thousand|million|billion)|half|halved")));
    ForEach(fraction, [&](Span span) {
      const std::string spaced = WordsIn(span);
      const std::string_view all = spaced;
      if (const int power = PowerOfWord(all.substr(all.rfind(' ') + 1))) {
        return AddRatio(span, static_cast<int64_t>(kPowersOfTen[power]), 2);
      }
      const size_t gap = all.find_last_of(" -");
      const std::string_view part = absl::StripSuffix(all.substr(gap + 1), "s");
      // Two quarters are more often six months than a half.
      static const RE2 of(Spaced(" (?:of|higher|lower|more|less)\\b"));
      if (absl::EqualsIgnoreCase(part, "quarter") && SizeAfter(span.second, of) == 0) return;
      AddRatio(span, gap == all.npos ? 1 : CountOf(all.substr(0, gap)),
               PlaceAmong(part, kPartWords).value_or(0) + 2);
    });

    static const RE2 sign(R"([½⅓⅔¼¾])");
    ForEach(sign, [&](Span span) { AddWords(span, {}); });

    static const RE2 zero(Spaced(R"((?i)\bzero [a-z]{2,}s\b)"));
    ForEach(zero, [&](Span span) { AddWords({span.first, span.first + 4}, {Fraction(), 0}); });

    static const RE2 multiple(words("twice|(?:doubl|tripl|trebl|quadrupl)e[ds]?"));
    ForEach(multiple, [&](Span span) {
      const std::string_view word = Between(span.first, span.first + 2);
      AddRatio(span, IsOneOf(word, "qu") ? 4 : (IsOneOf(word, "tr") ? 3 : 2), 1);
    });

    static const RE2 cardinal(words(absl::StrCat(
        "(?:", count, "|a)(?: (?:hundred|thousand|million|billion|trillion|dozen|percent))+|",
        count, "(?:-?fold)?")));
    ForEach(cardinal, [&](Span span) {
      const std::string spaced = WordsIn(span);
      const std::string_view all = spaced;
      if (is_masked_[span.first] || absl::EqualsIgnoreCase(all, "one")) return;
      const int64_t units = CountOf(absl::StripSuffix(all, "fold"));
      AddWords(span, {Fraction{Decimal(absl::StrContains(all, "dozen") ? 12 * units : units)}, 0});
      Mention& mention = found_.back();
      mention.is_percent = absl::EndsWithIgnoreCase(all, "percent");
      for (const std::string_view word : absl::StrSplit(all, ' ')) {
        mention.Scale(PowerOfWord(word));
      }
      if (mention.is_percent) mention.Scale(-2);
    });
  }

  void AddDigits(Span span) {
    auto [begin, end] = span;
    if (Between(begin, end) == "000") return;  // A scale, as in $000.
    static const RE2 point(R"((?:^|[\s(=\p{Sc}])\.$)");
    if (SizeBefore(begin, point) > 0 && !absl::StrContains(Between(begin, end), '.')) --begin;
    static const RE2 lead(Spaced(
        R"((?:[-+−–] ?)?(?:(?:\b[A-Z]{1,2})?\$|\p{Sc}|\b(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR)) ?[-+−]?$|[-+−–]$)"));
    static const RE2 unit(Spaced(
        R"(-(?:m|b|tr)illion\b| ?(?:(?:MM|Mio|Mrd)\b|(?i:k|thousand|mn|million|bn|billion|tn|trillion|per ?cent|pp|percentage points?)\b|)"
        R"(%|[MBT]\b))"));
    static const RE2 money_unit(R"([mbt]\b)");
    static const RE2 word_end(R"([\pL\d_%)]$)");
    size_t start = begin - SizeBefore(begin, lead);
    // The hyphen of COVID-19 or of 10-20 is no sign, and nor is a dash that stands apart.
    static const RE2 dash(Spaced("[-+−–] ?"));
    const size_t dash_size = start < begin ? SizeAfter(start, dash) : 0;
    static const RE2 name_and_hyphen(R"(\b\p{Lu}{2,}-$)");
    static const RE2 letter(R"((?:[\pL_]|\pL\d+\.)$)");
    static const RE2 name_end(R"((?:st|nd|rd|th)\b|\pL+\d|_)");
    const bool has_money = start + dash_size < begin;
    if ((!has_money && (SizeBefore(begin, name_and_hyphen) > 0 || SizeBefore(begin, letter) > 0)) ||
        SizeAfter(end, name_end) > 0) {
      return;
    }
    if (dash_size > 0 && (SizeBefore(start, word_end) > 0 || text_[start + dash_size - 1] == ' ')) {
      start += dash_size;
    }
    size_t finish = end + SizeAfter(end, unit);
    if (finish == end && has_money) finish += SizeAfter(end, money_unit);
    if (is_masked_[span.first] && is_masked_[end - 1] && finish == end && !has_money) return;
    if (Read({start, finish, begin, end})) return;
    // A list such as 1,2,3, unless it is a version or an address.
    if (std::ranges::count(Between(begin, end), '.') > 1) return;
    if (!absl::StrContains(Between(begin, end), ',')) {
      return found_.push_back({start, finish, begin, end});
    }
    for (const std::string_view each : absl::StrSplit(Between(begin, end), ',')) {
      const auto [first, last] = SpanOf(each);
      if (!Read({first, last, first, last})) found_.push_back({first, last, first, last});
    }
  }

  bool Read(Mention mention) {
    const std::string_view digits = Between(mention.digits_begin, mention.digits_end);
    if (digits.size() > kMaxDigitBytes) return false;
    std::string unit(absl::StripAsciiWhitespace(Between(mention.digits_end, mention.end)));
    mention.is_percent = unit.find_first_of("%pP") != unit.npos;
    if (mention.is_percent) unit = kPercent;
    unit = absl::StrReplaceAll(unit, {{"-", ""}, {"MM", "M"}, {"Mio", "M"}, {"Mrd", "B"}});
    if (unit.size() == 1) absl::AsciiStrToUpper(&unit);
    std::string lead =
        absl::StrReplaceAll(Between(mention.begin, mention.digits_begin), {{"–", "-"}});
    if (!lead.empty() && absl::ascii_isalpha(lead.back())) lead += ' ';
    if (!ReadDigits(absl::StrCat(lead, digits, unit), digits, decimal_comma_, mention)) {
      return false;
    }
    mention.is_year &= !CountsThings(mention);
    found_.push_back(std::move(mention));
    return true;
  }

  // As 2015 does in "we had 2015 orders" and in "Orders: 2015".
  bool CountsThings(const Mention& mention) const {
    static const RE2 plural(Spaced(R"( (?:[a-z]{2,}[^su\W]s|people)\b)"));
    static const RE2 of_a_year(Spaced(
        R"( (?:sales|results|figures|revenues|earnings|totals|levels|numbers|prices|costs|values|)"
        R"(rates|was|has|its|this|shows|remains|looks|ends|stands|marks)\b)"));
    static const RE2 time_word(Spaced(
        R"((?i)\b(?:in|for|since|during|until|by|from|to|the|its|our|year|fiscal|[QH]\d|and) $)"));
    static const RE2 verb(Spaced(R"((?::|\b(?:is|was|were|sold|[a-z]{3,}ed)) $)"));
    static const RE2 about_time(
        R"((?i)\b(?:year|date|period|season|when|since|founded|published|updated|source|edition)[^.\d]*$)");
    static const RE2 clause_end(Spaced(R"([.;]?(?: |$)(?:\p{Lu}|$)|\n| in (?:all|total)\b)"));
    if (SizeBefore(mention.begin, verb) > 0 && SizeBefore(mention.begin, about_time) == 0 &&
        (mention.end == text_.size() || SizeAfter(mention.end, clause_end) > 0)) {
      return true;
    }
    return SizeAfter(mention.end, plural) > 0 && SizeAfter(mention.end, of_a_year) == 0 &&
           SizeBefore(mention.begin, time_word) == 0;
  }

  // In "10 to 20%" the unit is of both.
  void ShareUnitOfRange(Mention& first, const Mention& second) const {
    static const RE2 link(Spaced(" ?[-–] ?| to "));
    if (first.end != first.digits_end || first.is_year || !first.is_plain() || second.shift == 0 ||
        first.end > second.begin || !RE2::FullMatch(Between(first.end, second.begin), link) ||
        (second.is_percent && !first.number.currency.empty())) {
      return;
    }
    Mention scaled = first;
    scaled.Scale(second.shift);
    scaled.is_percent = second.is_percent;
    if (second.is_percent || scaled.number.value <= second.number.value) first = scaled;
  }

  bool IsSizeOfFall(const Mention& mention) const {
    static const RE2 verb(Spaced(
        R"((?i)\b(?:f[ae]ll\w*|down|drop\w*|declin\w+|decreas\w+|shr[aiu]nk|slipped|los[st]|deficit|reduc\w+)(?: by| of)? $)"));
    static const RE2 noun(
        Spaced(R"( (?:lower|less|fewer|below|down|fall|drop|decline|decrease|loss|reduction)\b)"));
    return mention.number.value > Fraction() &&
           (SizeBefore(mention.begin, verb) > 0 || SizeAfter(mention.end, noun) > 0);
  }

  void ReadDenial(Mention& mention, size_t limit) const {
    static const RE2 denial(Spaced(
        R"((?i)(?:\b(?:not|never|no longer|without)|n['’]t)(?: (?:be|been|ever|once|go|gone|went|rise|rose|fall|fell))* $)"));
    static const RE2 near_denial(Spaced(
        R"((?i)(?:\b(?:no|not|none|never|neither|nor|nobody|nothing|without)|n['’]t)(?: [\pL-]+){0,4} $)"));
    if (SizeBefore(mention.begin, denial, limit) == 0) {
      mention.may_be_denied = SizeBefore(mention.begin, near_denial, limit) > 0;
      return;
    }
    using enum Side;
    for (const auto& [one, other] : {std::pair(kAbove, kAtMost), std::pair(kBelow, kAtLeast)}) {
      if (mention.side == one || mention.side == other) {
        mention.side = mention.side == one ? other : one;
      }
    }
  }

  void Qualify(Mention& mention, size_t limit) const {
    const auto before = [](std::string_view words, std::string_view signs) {
      return Spaced(absl::StrCat(R"((?i)(?:\b(?:)", words, ") +|(?:", signs, ") ?)$"));
    };
    static const RE2 at_least(
        before("at least|(?:no|not) (?:less|fewer|lower) than|a minimum of|upwards of", "≥|>="));
    static const RE2 at_most(
        before("at most|(?:no|not) (?:more|higher|greater) than|up to|a maximum of", "≤|<="));
    static const RE2 above(
        before("(?:more|greater|higher) than|over|above|exceed(?:s|ed|ing)?|in excess of", ">"));
    static const RE2 below(before("(?:less|fewer|lower) than|under|below", "<"));
    static const RE2 rough(before(
        R"(about|roughly|nearly|around|approximately|approx\.|almost|some|circa|ca?\.|close to|an estimated)",
        "~|≈"));
    static const RE2 or_more(Spaced(R"(\+| or (?:more|higher|above|over)\b)"));
    static const RE2 or_less(Spaced(R"( or (?:less|fewer|lower|below|under)\b)"));
    static const RE2 minus(
        Spaced(R"((?i)(?:^|[:(] ?|\b(?:is|was|were|of|to|at|by) )(?:minus|negative) $)"));
    static const RE2 across(
        Spaced(R"((?i)\b(?:spread|split|divided|distributed|averaged|summed) over $)"));
    if (mention.is_year || !mention.number.value || SizeBefore(mention.begin, across) > 0) return;
    if (SizeBefore(mention.begin, minus, limit) > 0 && mention.number.value > Fraction()) {
      mention.number.value = -*mention.number.value;
    }
    for (const auto& [pattern, side] :
         {std::pair(&at_least, Side::kAtLeast), std::pair(&at_most, Side::kAtMost),
          std::pair(&above, Side::kAbove), std::pair(&below, Side::kBelow)}) {
      const size_t size = SizeBefore(mention.begin, *pattern, limit);
      if (size == 0) continue;
      // "Over 12 months" may be just that long.
      static const RE2 period(Spaced(R"( (?:year|quarter|month|week|day|hour|decade)s\b)"));
      mention.begin -= size;
      const bool may_be_span = absl::StartsWithIgnoreCase(text_.substr(mention.begin), "over") &&
                               SizeAfter(mention.end, period) > 0;
      mention.side = may_be_span ? Side::kAtLeast : side;
      return ReadDenial(mention, limit);
    }
    for (const auto& [pattern, side] :
         {std::pair(&or_more, Side::kAtLeast), std::pair(&or_less, Side::kAtMost)}) {
      if (const size_t size = SizeAfter(mention.end, *pattern)) {
        mention.end += size;
        mention.side = side;
        return;
      }
    }
    const size_t size = SizeBefore(mention.begin, rough, limit);
    mention.begin -= size;
    if (size == 0 || !mention.number.places) return;
    for (Integer digits = mention.number.Digits(); digits != 0 && digits % 10 == 0; digits /= 10) {
      --*mention.number.places;
    }
  }

 public:
  static bool ReadDigits(std::string_view written, std::string_view digits, bool decimal_comma,
                         Mention& mention) {
    for (const bool comma : {decimal_comma, !decimal_comma}) {
      const std::optional<std::string> plain = Respell(digits, {comma, true});
      const std::optional<Numeral> numeral = plain ? Numeral::Scan(*plain) : std::nullopt;
      const absl::StatusOr<ClaimedNumber> number = ClaimedNumber::Read(
          Cell::Text(absl::StrReplaceAll(written, {{digits, plain.value_or("")}})), {});
      if (!numeral || !number.ok() || !number->places) continue;
      mention.number = *number;
      mention.shift = static_cast<int>(numeral->fraction.size()) - *number->places;
      mention.has_decimal_comma = comma;
      mention.is_bare_whole = LeadingDigits(written) == written.size();
      mention.is_year =
          mention.is_bare_whole && written.size() == 4 && written >= "1900" && written <= "2100";
      mention.is_printed_float =
          numeral->fraction.size() >= 5 && number->Digits() >= Integer("100000000000000");
      return true;
    }
    return false;
  }

 private:
  std::string_view text_;
  bool decimal_comma_;
  std::vector<bool> is_masked_;
  std::vector<Mention> found_;
};

}  // namespace

std::vector<Mention> FindMentions(std::string_view text, bool decimal_comma) {
  return MentionFinder(text, decimal_comma).Run();
}

std::optional<Mention> ReadNumberCell(std::string_view text, bool decimal_comma) {
  if (text.size() > kMaxDigitBytes || std::ranges::none_of(text, absl::ascii_isdigit)) {
    return std::nullopt;
  }
  if (const CellClass found = Classify(text);
      found != CellClass::kNumber && found != CellClass::kWord) {
    return std::nullopt;
  }
  const SignedText parts = SignedText::Split(text);
  const size_t start = text.find(parts.digits);
  Mention whole{0, text.size(), start, start + parts.digits.size()};
  whole.is_percent = parts.unit == kPercent;
  if (!parts.digits.empty() && start != text.npos &&
      MentionFinder::ReadDigits(text, parts.digits, decimal_comma, whole)) {
    return whole;
  }
  const std::vector<Mention> found = FindMentions(text, decimal_comma);
  static const RE2 lead(R"([\s▲▼↑↓(]*)");
  static const RE2 trail(
      R"(\)?\s*(?:[x×*†‡¹²³]+|\(?[a-z]\)|[kmc]?[mgl]|km²|°[CF]?|h|hrs?|min|m?s|k?Wh?|[KMGT]B|pts|\p{Sc}|[A-Z]{3})?\s*)");
  if (found.size() != 1 || found[0].is_year || !found[0].number.places ||
      !RE2::FullMatch(text.substr(0, found[0].begin), lead) ||
      !RE2::FullMatch(text.substr(found[0].end), trail)) {
    return std::nullopt;
  }
  Mention mention = found[0];
  mention.is_bare_whole = false;
  const bool points_down = text.starts_with("▼") || text.starts_with("↓") ||
                           (text.starts_with('(') && text.ends_with(')'));
  if (points_down && mention.number.value > Fraction()) {
    mention.number.value = -*mention.number.value;
  }
  return mention;
}

}  // namespace tablecheck::report
