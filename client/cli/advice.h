// Advice names a field of the question, and a person is told its flag.
#pragma once

#include <string>

#include "core/base/text.h"
#include "core/check/explain/advice.h"

namespace tablecheck::cli {

// What the command calls a question's field.
std::string FlagOf(std::string_view field);
std::string NoteWithFlags(std::string note);

}  // namespace tablecheck::cli
