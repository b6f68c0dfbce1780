#include "core/base/names.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/base/text.h"

namespace tablecheck {
namespace {

// Letter case is free, and only the starts of long names count.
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

}  // namespace

bool NamesAreAlike(std::string_view one, std::string_view other) {
  return absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(one), absl::StripAsciiWhitespace(other));
}

// pandas writes an unnamed index under one of these, depending on the format it has been through.
std::string PlainName(std::string_view name) {
  return absl::AsciiStrToLower(absl::StripAsciiWhitespace(name));
}

bool IsPlaceholder(std::string_view name) {
  return absl::StripAsciiWhitespace(name).empty() || name == "Unnamed: 0" ||
         name.starts_with("__index_level_");
}

std::string ListNames(std::span<const std::string> names) {
  constexpr size_t kMaxListed = 12;
  const auto quote = [](std::string* out, const std::string& name) { *out += Quote(name); };
  return absl::StrJoin(names.first(std::min(names.size(), kMaxListed)), ", ", quote) +
         (names.size() > kMaxListed ? " and more" : "");
}

std::optional<std::string> AdviceOnNearName(std::string_view wanted,
                                            std::span<const std::string> names) {
  if (names.empty()) return std::nullopt;
  const auto distance = [&](const std::string& name) { return EditDistance(wanted, name); };
  const std::string& nearest = *std::ranges::min_element(names, {}, distance);
  if (3 * distance(nearest) <= std::max(wanted.size(), nearest.size())) {
    return "the nearest name is " + Quote(nearest);
  }
  return std::nullopt;
}

}  // namespace tablecheck
