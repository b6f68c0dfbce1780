// The doubts that can be weighed only once the verdict is known.
#pragma once

#include "core/base/notes.h"
#include "core/check/plain/question.h"
#include "core/check/plain/tally.h"
#include "tablecheck/v1/audit.pb.h"

namespace tablecheck::audit {

std::string OuterSpacesNote(std::string_view column);
// Notes text keys and distinct values that have outer spaces.
void NoteOuterSpaces(const Question& question, const Tally& tally, bool is_valid, Notes& notes);

// The keys that would change the verdict as nulls.
NullWords NullWordsAmongKeys(const Question& question, const Tally& tally, bool is_valid);

// Whether one more row, of nothing but nulls, would be counted or grouped.
bool RowOfNullsMatters(const Question& question);

}  // namespace tablecheck::audit
