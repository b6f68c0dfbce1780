#include "core/report/read/qualifiers.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace tablecheck::report {
namespace {

// In "10 to 20%" the unit is of both.
void ShareUnitOfRange(const Prose& prose, Mention& first, const Mention& second) {
  static const RE2 link(Spaced(" ?[-–] ?| to "));
  if (first.end != first.digits_end || first.is_year || !first.is_plain() || second.shift == 0 ||
      first.end > second.begin || !RE2::FullMatch(prose.Between(first.end, second.begin), link) ||
      (second.is_percent && !first.number.currency.empty())) {
    return;
  }
  Mention scaled = first;
  scaled.Scale(second.shift);
  scaled.is_percent = second.is_percent;
  if (second.is_percent || scaled.number.value <= second.number.value) first = scaled;
}

bool IsSizeOfFall(const Prose& prose, const Mention& mention) {
  static const RE2 verb(Spaced(
      R"((?i)\b(?:f[ae]ll\w*|down|drop\w*|declin\w+|decreas\w+|shr[aiu]nk|slipped|los[st]|deficit|reduc\w+)(?: by| of)? $)"));
  static const RE2 noun(
      Spaced(R"( (?:lower|less|fewer|below|down|fall|drop|decline|decrease|loss|reduction)\b)"));
  return mention.number.value > Fraction() &&
         (prose.SizeBefore(mention.begin, verb) > 0 || prose.SizeAfter(mention.end, noun) > 0);
}

void ReadDenial(const Prose& prose, Mention& mention, size_t limit) {
  static const RE2 denial(Spaced(
      R"((?i)(?:\b(?:not|never|no longer|without)|n['’]t)(?: (?:be|been|ever|once|go|gone|went|rise|rose|fall|fell))* $)"));
  static const RE2 near_denial(Spaced(
      R"((?i)(?:\b(?:no|not|none|never|neither|nor|nobody|nothing|without)|n['’]t)(?: [\pL-]+){0,4} $)"));
  if (prose.SizeBefore(mention.begin, denial, limit) == 0) {
    mention.may_be_denied = prose.SizeBefore(mention.begin, near_denial, limit) > 0;
    return;
  }
  using enum Side;
  for (const auto& [one, other] : {std::pair(kAbove, kAtMost), std::pair(kBelow, kAtLeast)}) {
    if (mention.side == one || mention.side == other) {
      mention.side = mention.side == one ? other : one;
    }
  }
}

void Qualify(const Prose& prose, Mention& mention, size_t limit) {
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
  if (mention.is_year || !mention.number.value || prose.SizeBefore(mention.begin, across) > 0) {
    return;
  }
  if (prose.SizeBefore(mention.begin, minus, limit) > 0 && mention.number.value > Fraction()) {
    mention.number.value = -*mention.number.value;
  }
  for (const auto& [pattern, side] :
       {std::pair(&at_least, Side::kAtLeast), std::pair(&at_most, Side::kAtMost),
        std::pair(&above, Side::kAbove), std::pair(&below, Side::kBelow)}) {
    const size_t size = prose.SizeBefore(mention.begin, *pattern, limit);
    if (size == 0) continue;
    // "Over 12 months" may be just that long.
    static const RE2 period(Spaced(R"( (?:year|quarter|month|week|day|hour|decade)s\b)"));
    mention.begin -= size;
    const bool may_be_span =
        absl::StartsWithIgnoreCase(prose.text().substr(mention.begin), "over") &&
        prose.SizeAfter(mention.end, period) > 0;
    mention.side = may_be_span ? Side::kAtLeast : side;
    return ReadDenial(prose, mention, limit);
  }
  for (const auto& [pattern, side] :
       {std::pair(&or_more, Side::kAtLeast), std::pair(&or_less, Side::kAtMost)}) {
    if (const size_t size = prose.SizeAfter(mention.end, *pattern)) {
      mention.end += size;
      mention.side = side;
      return;
    }
  }
  const size_t size = prose.SizeBefore(mention.begin, rough, limit);
  mention.begin -= size;
  if (size == 0 || !mention.number.places) return;
  for (Integer digits = mention.number.Digits(); digits != 0 && digits % 10 == 0; digits /= 10) {
    --*mention.number.places;
  }
}

}  // namespace

bool CountsThings(const Prose& prose, const Mention& mention) {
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
  if (prose.SizeBefore(mention.begin, verb) > 0 &&
      prose.SizeBefore(mention.begin, about_time) == 0 &&
      (mention.end == prose.text().size() || prose.SizeAfter(mention.end, clause_end) > 0)) {
    return true;
  }
  return prose.SizeAfter(mention.end, plural) > 0 && prose.SizeAfter(mention.end, of_a_year) == 0 &&
         prose.SizeBefore(mention.begin, time_word) == 0;
}

void ReadQualifiers(const Prose& prose, std::span<Mention> mentions) {
  for (size_t i = 0; i < mentions.size(); ++i) {
    if (i + 1 < mentions.size()) ShareUnitOfRange(prose, mentions[i], mentions[i + 1]);
    Qualify(prose, mentions[i], i > 0 ? mentions[i - 1].end : 0);
    mentions[i].is_size_of_fall = IsSizeOfFall(prose, mentions[i]);
  }
}

}  // namespace tablecheck::report
