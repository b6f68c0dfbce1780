// How the names of columns and tables are matched.
#pragma once

#include <cstddef>
#include <string_view>

namespace tablecheck {

// Whether two names differ at most in ASCII letter case and outer spaces.
bool NamesAreAlike(std::string_view one, std::string_view other);
// Whether it is blank, or what pandas calls an index that has no name.
bool IsPlaceholder(std::string_view name);
// For suggesting a name. Letter case is free, and only the starts of long names count.
size_t EditDistance(std::string_view one, std::string_view other);

}  // namespace tablecheck
