#include "core/base/names.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace tablecheck {

bool NamesAreAlike(std::string_view one, std::string_view other) {
  return absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(one), absl::StripAsciiWhitespace(other));
}

// pandas writes an unnamed index under one of these, depending on the format it has been through.
bool IsPlaceholder(std::string_view name) {
  return absl::StripAsciiWhitespace(name).empty() || name == "Unnamed: 0" ||
         name.starts_with("__index_level_");
}

size_t EditDistance(std::string_view one, std::string_view other) {
  constexpr size_t kComparedBytes = 64;
  one = one.substr(0, kComparedBytes);
  other = other.substr(0, kComparedBytes);
  std::vector<size_t> costs(other.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : one) {
    size_t diagonal = costs[0]++;
    for (size_t i = 0; i < other.size(); ++i) {
      const bool differs = absl::ascii_tolower(letter) != absl::ascii_tolower(other[i]);
      const size_t cost = std::min({costs[i] + 1, costs[i + 1] + 1, diagonal + (differs ? 1 : 0)});
      diagonal = std::exchange(costs[i + 1], cost);
    }
  }
  return costs.back();
}

}  // namespace tablecheck
