#include "core/tables/null_words.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/names.h"
#include "core/values/spellings.h"

namespace tablecheck {

namespace {

// Every untyped cell that is read comes here.
[[gnu::always_inline]] inline bool MayBeNullWord(const Cell& cell) {
  const std::string_view text = cell.text();
  return text.size() - 2 <= 2 && cell.kind() == Cell::Kind::kText &&
         (*text.data() == 'N' || *text.data() == '\\');
}

}  // namespace

NullWords NullWordsIn(std::string_view cell) {
  const size_t place = std::ranges::find(kUsualNullWords, cell) - kUsualNullWords.begin();
  return place < kUsualNullWords.size() ? 1U << place : 0;
}

NullWords NullWordsIn(const Vector& values) {
  if (values.type > Type::kMixed) return 0;
  NullWords words = 0;
  const Vector cells = values.Flat();
  for (const Cell& cell : cells.Get<Cell>()) {
    if (MayBeNullWord(cell)) [[unlikely]] {
      words |= NullWordsIn(cell.text());
    }
  }
  return words;
}

NullWords NullWordsQuotedIn(std::string_view sql) {
  NullWords words = 0;
  for (const std::string_view word : kUsualNullWords) {
    if (absl::StrContains(sql, absl::StrCat("'", word, "'"))) words |= NullWordsIn(word);
  }
  return words;
}

std::vector<std::string> SpellNullWords(NullWords words) {
  std::vector<std::string> texts;
  for (const std::string_view word : kUsualNullWords) {
    if ((NullWordsIn(word) & words) != 0) texts.emplace_back(word);
  }
  return texts;
}

void NoteNullWords(NullWords words, Notes& notes) {
  if (words == 0) return;
  notes.Add(absl::StrCat("Cells that say ", ListNames(SpellNullWords(words)),
                         " were read as text, and as nulls they would change the result; "
                         "`null_tokens` makes them null."),
            kNullWords);
}

}  // namespace tablecheck
