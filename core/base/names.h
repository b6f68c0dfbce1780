// How the names of columns and tables are matched.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tablecheck {

// Whether two names differ at most in ASCII letter case and outer spaces.
bool NamesAreAlike(std::string_view one, std::string_view other);
// The same for all names that are alike.
std::string PlainName(std::string_view name);

// Whether it is blank, or what pandas calls an index that has no name.
bool IsPlaceholder(std::string_view name);
// For a name that is not among `names`: the nearest, if it is near.
std::optional<std::string> AdviceOnNearName(std::string_view wanted,
                                            std::span<const std::string> names);
// The first few, in quotes.
std::string ListNames(std::span<const std::string> names);

}  // namespace tablecheck
