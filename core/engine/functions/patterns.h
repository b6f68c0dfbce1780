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

struct RegexText {
  std::string pattern;
  std::string_view flags;  // They may be i, and for a replacement g.
  // Whether it means what RE2 takes it for. Otherwise it is refused unless PostgreSQL and RE2 read
  // it alike.
  bool is_of_re2 = false;
};

// These give kernels that take the texts alone.
absl::StatusOr<Kernel> MatchingRegex(const RegexText& text);
absl::StatusOr<Kernel> ReplacingRegex(const RegexText& text, std::string_view replacement);
// That group of the first match, where 0 is all of it. By default the first, if there is one.
absl::StatusOr<Kernel> ExtractingRegex(const RegexText& text, std::optional<int64_t> wanted);

// The patterns of SIMILAR TO and of GLOB, for RE2.
absl::StatusOr<std::string> RegexOfSimilar(std::string_view pattern, std::string_view escape);
std::string RegexOfGlob(std::string_view pattern);

}  // namespace tablecheck
