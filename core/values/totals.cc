#include "core/values/totals.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/values/tidy_text.h"
#include "unicode/locid.h"
#include "unicode/unistr.h"

namespace tablecheck {
namespace {

constexpr size_t kMaxLabelBytes = 120;

enum class WordRole : uint8_t { kOther, kFiller, kWeak, kTotal };

WordRole RoleOfWord(std::string_view word) {
  static const auto& roles = *[] {
    auto* const all = new absl::flat_hash_map<std::string_view, WordRole>;
    const auto add = [&](WordRole role, std::string_view words) {
      for (const std::string_view each : absl::StrSplit(words, ' ')) all->emplace(each, role);
    };
    add(WordRole::kTotal,
        "total totals subtotal subtotals grandtotal totale totali subtotale totaux totales totais "
        "totaal subtotaal eindtotaal totalt totalsumma delsumma summe summen zwischensumme "
        "gesamtsumme endsumme gesamt insgesamt gesamtergebnis teilergebnis gesamtbetrag summa "
        "suma razem ogółem łącznie celkem spolu yhteensä összesen végösszeg toplam ialt ukupno "
        "skupaj kokku итого итог всего разом всього общо σύνολο المجموع الإجمالي jumlah tổng");
    add(WordRole::kWeak,
        "all sum overall alle tous tout tutti todos som somme soma somma ergebnis "
        "ensemble alt samlet");
    add(WordRole::kFiller,
        "grand sub sous général general geral generale complessivo genel общий i");
    return all;
  }();
  // Scripts that have no spaces between their words.
  for (const std::string_view each :
       {"合計", "合计", "総計", "總計", "总计", "小計", "小计", "합계", "총계", "소계"}) {
    if (word.size() >= each.size() && !absl::ascii_isascii(word.back()) &&
        absl::StrContains(word, each)) {
      return word == each ? WordRole::kTotal : WordRole::kWeak;
    }
  }
  const auto found = roles.find(word);
  return found != roles.end() ? found->second : WordRole::kOther;
}

std::string InLowerCase(std::string_view text) {
  if (std::ranges::all_of(text, absl::ascii_isascii)) return absl::AsciiStrToLower(text);
  std::string lower;
  icu::UnicodeString::fromUTF8(Tidied(text)).toLower(icu::Locale::getRoot()).toUTF8String(lower);
  return absl::StrReplaceAll(lower, {{"–", " "}, {"：", " "}});
}

std::vector<WordRole> RolesOfWords(std::string_view text) {
  std::vector<WordRole> roles;
  if (text.size() > kMaxLabelBytes) return roles;
  const std::string lower = InLowerCase(text);
  for (const std::string_view word :
       absl::StrSplit(lower, absl::ByAnyChar(" \t:;,.()[]*=_/-"), absl::SkipEmpty())) {
    roles.push_back(RoleOfWord(word));
  }
  return roles;
}

}  // namespace

TotalLabel TotalLabelOf(std::string_view text) {
  std::vector<WordRole> roles = RolesOfWords(text);
  std::erase(roles, WordRole::kFiller);
  const WordRole most = roles.empty() ? WordRole::kOther : std::ranges::max(roles);
  if (most != WordRole::kTotal) {
    return most == WordRole::kWeak ? TotalLabel::kHint : TotalLabel::kNone;
  }
  if (std::ranges::count(roles, WordRole::kOther) == 0) return TotalLabel::kPlain;
  return roles[0] == WordRole::kTotal ? TotalLabel::kStarts : TotalLabel::kWord;
}

bool MeansTotal(std::string_view text) {
  const std::vector<WordRole> roles = RolesOfWords(text);
  return !roles.empty() && std::ranges::min(roles) > WordRole::kOther &&
         std::ranges::max(roles) >= WordRole::kWeak;
}

}  // namespace tablecheck
