#include "core/values/totals.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/ascii.h"
#include "absl/strings/charset.h"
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
  if (!absl::ascii_isascii(word.back())) {
    for (const std::string_view each :
         {"合計", "合计", "総計", "總計", "总计", "小計", "小计", "합계", "총계", "소계"}) {
      if (absl::StrContains(word, each)) return word == each ? WordRole::kTotal : WordRole::kWeak;
    }
  }
  const auto found = roles.find(word);
  return found != roles.end() ? found->second : WordRole::kOther;
}

std::string InLowerCase(std::string_view text) {
  std::string lower;
  icu::UnicodeString::fromUTF8(Tidied(text)).toLower(icu::Locale::getRoot()).toUTF8String(lower);
  return absl::StrReplaceAll(lower, {{"–", " "}, {"：", " "}});
}

using WordRoles = absl::InlinedVector<WordRole, kMaxLabelBytes / 2>;

// Every text of a short table comes here, so the usual one takes no memory.
WordRoles RolesOfWords(std::string_view text) {
  static constexpr absl::CharSet kSeparators(" \t:;,.()[]*=_/-");
  WordRoles roles;
  if (text.size() > kMaxLabelBytes) return roles;
  std::array<char, kMaxLabelBytes> ascii;
  std::string other;
  std::ranges::transform(text, ascii.begin(), absl::ascii_tolower);
  const std::string_view lower = std::ranges::all_of(text, absl::ascii_isascii)
                                     ? std::string_view(ascii.data(), text.size())
                                     : other = InLowerCase(text);
  for (size_t start = 0, end = 0; start < lower.size(); start = ++end) {
    while (end < lower.size() && !kSeparators.contains(lower[end])) ++end;
    if (end > start) roles.push_back(RoleOfWord(lower.substr(start, end - start)));
  }
  return roles;
}

}  // namespace

TotalLabel TotalLabelOf(std::string_view text) {
  WordRoles roles = RolesOfWords(text);
  roles.erase(std::ranges::remove(roles, WordRole::kFiller).begin(), roles.end());
  const WordRole most = roles.empty() ? WordRole::kOther : std::ranges::max(roles);
  if (most != WordRole::kTotal) {
    return most == WordRole::kWeak ? TotalLabel::kHint : TotalLabel::kNone;
  }
  if (std::ranges::count(roles, WordRole::kOther) == 0) return TotalLabel::kPlain;
  return roles[0] == WordRole::kTotal ? TotalLabel::kStarts : TotalLabel::kWord;
}

bool MeansTotal(std::string_view text) {
  const WordRoles roles = RolesOfWords(text);
  return !roles.empty() && std::ranges::min(roles) > WordRole::kOther &&
         std::ranges::max(roles) >= WordRole::kWeak;
}

}  // namespace tablecheck
