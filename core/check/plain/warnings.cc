#include "core/check/plain/warnings.h"

#include <algorithm>
#include <bit>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/check/plain/plain_program.h"
#include "core/engine/functions/logic.h"

namespace tablecheck::audit {

std::string OuterSpacesNote(std::string_view column) {
  return absl::StrCat("Some cells of column ", Quote(column),
                      " start or end with a space, which counts as part of the value.");
}

void NoteOuterSpaces(const Question& question, const Tally& tally, bool is_valid, Notes& notes) {
  for (size_t column = 0; column < question.plan.columns.size(); ++column) {
    bool has_spaces = false;
    bool has_twins = false;
    for (const KeyIndex* values : tally.matched().ValuesOf(column)) {
      if (!values->Has(Key::Kind::kText)) continue;
      for (const Key& key : values->keys()) {
        const std::string_view text = key.kind() == Key::Kind::kText ? key.text() : "";
        if (!text.starts_with(' ') && !text.ends_with(' ')) continue;
        has_spaces = true;
        const std::string_view bare = absl::StripAsciiWhitespace(text);
        has_twins |= bare.empty() || values->Find(Key::Text(bare)) != KeyIndex::kAbsent;
      }
    }
    if (!has_spaces) continue;
    notes.Add(OuterSpacesNote(question.plan.columns[column]),
              has_twins || !is_valid ? kOuterSpaces : "");
  }
}

NullWords NullWordsAmongKeys(const Question& question, const Tally& tally, bool is_valid) {
  NullWords found = 0;
  for (size_t key = 0; const size_t column : question.plan.key_columns) {
    const KeyIndex& keys = tally.matched().groups().column(key++);
    if (!tally.Saw(column, Type::kUntyped) && !tally.Saw(column, Type::kMixed)) continue;
    NullWords words = 0;
    for (const std::string_view word : kUsualNullWords) {
      if (keys.Find(Key::Text(word)) != KeyIndex::kAbsent) words |= NullWordsIn(word);
    }
    // A claim that spells one group's key as the table does would hold either way.
    const bool would_merge = std::popcount(words) > 1 || keys.Find(Key()) != KeyIndex::kAbsent;
    if (would_merge || !is_valid) found |= words;
  }
  return found;
}

bool RowOfNullsMatters(const Question& question) {
  if (!question.is_grouped() && !question.plan.Has({Function::kCountStar})) return false;
  if (!question.filter) return true;
  const size_t width = question.plan.columns.size();
  const std::vector spellings(width, Spelling{.dates = DateOrder::kMonthFirst});
  PlainProgram columns(question.plan.columns, std::vector(width, Type::kUntyped), spellings,
                       question.reading);
  const absl::StatusOr<Term> filter = columns.BindFilter(*question.filter);
  if (!filter.ok()) return true;
  Frame::Memory memory;
  const Batch nulls{1, std::vector(width, Vector::Nulls(Type::kUntyped, 1))};
  const Step step = columns.compiler.Add(*filter);
  const absl::StatusOr<Vector> keeps = Frame(columns.compiler.program(), nulls, memory).Get(step);
  return !keeps.ok() || AnyTrue(*keeps);
}

}  // namespace tablecheck::audit
