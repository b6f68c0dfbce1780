// Differences in text that cannot be seen: outer spaces, no-break spaces and Unicode forms.
#pragma once

#include <string>
#include <string_view>

namespace tablecheck {

// With plain spaces, and in the composed form.
std::string Normalized(std::string_view text);
// The same without outer spaces.
std::string Tidied(std::string_view text);
bool IsTidy(std::string_view text);

// False only if no part of the text would change by being normalized. It is quick.
bool MayBeUnnormalized(std::string_view text);

}  // namespace tablecheck
