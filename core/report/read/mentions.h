// Finds the numbers that a text mentions.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/report/read/mention.h"

namespace tablecheck::report {

// With `decimal_comma`, 1,234 is less than 2.
std::vector<Mention> FindMentions(std::string_view text, bool decimal_comma);
// If a cell is one number, with at most a qualifier, a unit or a footnote's mark.
std::optional<Mention> ReadNumberCell(std::string_view text, bool decimal_comma);

}  // namespace tablecheck::report
