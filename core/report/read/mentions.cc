#include "core/report/read/mentions.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/report/read/number_words.h"
#include "core/report/read/prose.h"
#include "core/report/read/qualifiers.h"
#include "core/values/cell_class.h"
#include "re2/re2.h"

namespace tablecheck::report {
namespace {

constexpr size_t kMaxDigitBytes = 64;

bool ReadDigits(std::string_view written, std::string_view digits, bool decimal_comma,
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

class MentionFinder {
 public:
  MentionFinder(std::string_view text, bool decimal_comma)
      : prose_(text), decimal_comma_(decimal_comma) {}

  std::vector<Mention> Run() && {
    MaskDatesAndNames();
    found_ = FindNumberWords(prose_);
    static const RE2 digits(
        R"((\d+(?:[.,]\d+|['’\x{A0}\x{202F}]\d{3}\b)*(?:[eE][-+]\d\d?|e\d\d?\b)?))");
    prose_.ForEach(digits, std::bind_front(&MentionFinder::AddDigits, this));
    std::ranges::sort(found_, {}, &Mention::digits_begin);
    ReadQualifiers(prose_, found_);
    return std::move(found_);
  }

 private:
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
    prose_.ForEach(pattern, std::bind_front(&Prose::Mask, &prose_));
  }

  void AddDigits(Prose::Span span) {
    auto [begin, end] = span;
    if (prose_.Between(begin, end) == "000") return;  // A scale, as in $000.
    static const RE2 point(R"((?:^|[\s(=\p{Sc}])\.$)");
    if (prose_.SizeBefore(begin, point) > 0 &&
        !absl::StrContains(prose_.Between(begin, end), '.')) {
      --begin;
    }
    static const RE2 lead(Spaced(
        R"((?:[-+−–] ?)?(?:(?:\b[A-Z]{1,2})?\$|\p{Sc}|\b(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR)) ?[-+−]?$|[-+−–]$)"));
    static const RE2 unit(Spaced(
        R"(-(?:m|b|tr)illion\b| ?(?:(?:MM|Mio|Mrd)\b|(?i:k|thousand|mn|million|bn|billion|tn|trillion|per ?cent|pp|percentage points?)\b|)"
        R"(%|[MBT]\b))"));
    static const RE2 money_unit(R"([mbt]\b)");
    static const RE2 word_end(R"([\pL\d_%)]$)");
    size_t start = begin - prose_.SizeBefore(begin, lead);
    // The hyphen of COVID-19 or of 10-20 is no sign, and nor is a dash that stands apart.
    static const RE2 dash(Spaced("[-+−–] ?"));
    const size_t dash_size = start < begin ? prose_.SizeAfter(start, dash) : 0;
    static const RE2 name_and_hyphen(R"(\b\p{Lu}{2,}-$)");
    static const RE2 letter(R"((?:[\pL_]|\pL\d+\.)$)");
    static const RE2 name_end(R"((?:st|nd|rd|th)\b|\pL+\d|_)");
    const bool has_money = start + dash_size < begin;
    if ((!has_money &&
         (prose_.SizeBefore(begin, name_and_hyphen) > 0 || prose_.SizeBefore(begin, letter) > 0)) ||
        prose_.SizeAfter(end, name_end) > 0) {
      return;
    }
    if (dash_size > 0 &&
        (prose_.SizeBefore(start, word_end) > 0 || prose_.text()[start + dash_size - 1] == ' ')) {
      start += dash_size;
    }
    size_t finish = end + prose_.SizeAfter(end, unit);
    if (finish == end && has_money) finish += prose_.SizeAfter(end, money_unit);
    if (prose_.IsMasked(span.first) && prose_.IsMasked(end - 1) && finish == end && !has_money) {
      return;
    }
    if (Read({start, finish, begin, end})) return;
    // A list such as 1,2,3, unless it is a version or an address.
    if (std::ranges::count(prose_.Between(begin, end), '.') > 1) return;
    if (!absl::StrContains(prose_.Between(begin, end), ',')) {
      return found_.push_back({start, finish, begin, end});
    }
    for (const std::string_view each : absl::StrSplit(prose_.Between(begin, end), ',')) {
      const auto [first, last] = prose_.SpanOf(each);
      if (!Read({first, last, first, last})) found_.push_back({first, last, first, last});
    }
  }

  bool Read(Mention mention) {
    const std::string_view digits = prose_.Between(mention.digits_begin, mention.digits_end);
    if (digits.size() > kMaxDigitBytes) return false;
    std::string unit(absl::StripAsciiWhitespace(prose_.Between(mention.digits_end, mention.end)));
    mention.is_percent = unit.find_first_of("%pP") != unit.npos;
    if (mention.is_percent) unit = kPercent;
    unit = absl::StrReplaceAll(unit, {{"-", ""}, {"MM", "M"}, {"Mio", "M"}, {"Mrd", "B"}});
    if (unit.size() == 1) absl::AsciiStrToUpper(&unit);
    std::string lead =
        absl::StrReplaceAll(prose_.Between(mention.begin, mention.digits_begin), {{"–", "-"}});
    if (!lead.empty() && absl::ascii_isalpha(lead.back())) lead += ' ';
    if (!ReadDigits(absl::StrCat(lead, digits, unit), digits, decimal_comma_, mention)) {
      return false;
    }
    mention.is_year &= !CountsThings(prose_, mention);
    found_.push_back(std::move(mention));
    return true;
  }

  Prose prose_;
  bool decimal_comma_;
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
      ReadDigits(text, parts.digits, decimal_comma, whole)) {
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
