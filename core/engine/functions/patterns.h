// LIKE and regular expressions. Both take time in proportion to the text, whatever the pattern.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "core/engine/functions/texts.h"
#include "core/engine/program.h"

namespace tablecheck {

// Takes texts, patterns, and the escape character unless that is a backslash.
absl::StatusOr<Vector> Like(Arguments arguments);

// Whether a pattern's matches depend on which characters are letters, and have a case.
bool DependsOnLetters(std::string_view pattern, bool ignores_case);
// The pattern that has those matches under that rule.
absl::StatusOr<std::string> WithLetters(std::string_view pattern, bool ignores_case,
                                        Letters letters);

// These give kernels that take the texts alone. A pattern is refused unless PostgreSQL and RE2 read
// it alike. `flags` may have i, and for a replacement g.
absl::StatusOr<Kernel> MatchingRegex(std::string_view pattern, std::string_view flags);
absl::StatusOr<Kernel> ReplacingRegex(std::string_view pattern, std::string_view replacement,
                                      std::string_view flags);
// The first group of the first match, or all of it if there is no group.
absl::StatusOr<Kernel> ExtractingRegex(std::string_view pattern);

}  // namespace tablecheck
