// Words such as NULL and NA, which stay text but may have been meant as null.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/notes.h"
#include "core/engine/vector.h"

namespace tablecheck {

// A bit for each of kUsualNullWords.
using NullWords = unsigned;

NullWords NullWordsIn(std::string_view cell);
// None unless the values are untyped.
NullWords NullWordsIn(const Vector& values);
// Whoever compares with 'NA' knows that it is text.
NullWords NullWordsQuotedIn(std::string_view sql);

std::vector<std::string> SpellNullWords(NullWords words);
// For words that would change the result as nulls.
void NoteNullWords(NullWords words, Notes& notes);

}  // namespace tablecheck
