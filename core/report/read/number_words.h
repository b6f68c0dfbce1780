// Numbers in words, such as "two million", "a third" and "one in four".
#pragma once

#include <vector>

#include "core/report/read/mention.h"
#include "core/report/read/prose.h"

namespace tablecheck::report {

// Those that are not masked yet. It masks them.
std::vector<Mention> FindNumberWords(Prose& prose);

}  // namespace tablecheck::report
