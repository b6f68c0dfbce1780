#include "core/readers/columns.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"

namespace tablecheck {
namespace {

constexpr size_t kMaxOthers = 5;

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

absl::Status Ambiguous(std::string_view wanted, std::string_view one, std::string_view other) {
  return Refusal(kAmbiguousInput, "",
                 absl::StrCat("column ", Quote(wanted), " could be ", Quote(one), " or ",
                              Quote(other), "; the table has both"));
}

}  // namespace

bool NamesAreAlike(std::string_view one, std::string_view other) {
  return absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(one), absl::StripAsciiWhitespace(other));
}

Columns::Columns(std::vector<std::string> wanted)
    : wanted_(std::move(wanted)), searches_(wanted_.size()) {}

absl::StatusOr<std::optional<size_t>> Columns::Find(size_t column, Names names) const {
  const std::string& wanted = wanted_[column];
  for (const bool exactly : {true, false}) {
    std::optional<size_t> found;
    for (size_t i = 0; i < names.size(); ++i) {
      if (exactly ? names[i] != wanted : !NamesAreAlike(names[i], wanted)) continue;
      if (found) return Ambiguous(wanted, names[*found], names[i]);
      found = i;
    }
    if (found) return found;
  }
  return std::nullopt;
}

void Columns::NoteNearest(std::string_view wanted, Names names, Search& search) {
  for (const std::string_view name : names) {
    std::pair candidate(EditDistance(wanted, name), std::string(name));
    if (!search.nearest || candidate < *search.nearest) search.nearest = std::move(candidate);
  }
}

absl::Status Columns::NotFound(std::string_view wanted, const Search& search) {
  return Refusal(
      kUnknownColumn, "",
      absl::StrCat("there is no column ", Quote(wanted),
                   search.nearest ? "; the nearest name is " + Quote(search.nearest->second)
                                  : "; the table has no columns at all"));
}

void Columns::NoteOthers(Names names, std::span<const std::optional<size_t>> positions) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (std::ranges::count(positions, std::optional(i)) > 0 || IsPlaceholder(names[i]) ||
        others_.contains(names[i])) {
      continue;
    }
    others_.emplace(names[i]);
    if (others_.size() > kMaxOthers) others_.erase(std::prev(others_.end()));
  }
}

absl::StatusOr<std::vector<size_t>> Columns::Require(Names names) {
  const std::scoped_lock lock(mutex_);
  std::vector<size_t> positions;
  for (size_t column = 0; column < wanted_.size(); ++column) {
    TC_ASSIGN_OR_RETURN(const std::optional<size_t> position, Find(column, names));
    if (!position) {
      Search search;
      NoteNearest(wanted_[column], names, search);
      return NotFound(wanted_[column], search);
    }
    positions.push_back(*position);
    searches_[column].is_found = true;
  }
  NoteOthers(names, std::vector<std::optional<size_t>>(positions.begin(), positions.end()));
  return positions;
}

absl::StatusOr<std::vector<std::optional<size_t>>> Columns::Pick(Names names) {
  std::vector<std::optional<size_t>> positions(wanted_.size());
  const std::scoped_lock lock(mutex_);
  for (size_t column = 0; column < wanted_.size(); ++column) {
    TC_ASSIGN_OR_RETURN(const std::optional<size_t> position, Find(column, names));
    positions[column] = position;
    Search& search = searches_[column];
    if (position) {
      search.is_found = true;
      search.spellings.emplace(names[*position]);
      if (search.spellings.size() > 2) search.spellings.erase(std::prev(search.spellings.end()));
    } else if (!search.is_found) {
      NoteNearest(wanted_[column], names, search);
    }
  }
  NoteOthers(names, positions);
  return positions;
}

absl::Status Columns::CheckAllFound() const {
  for (size_t column = 0; column < wanted_.size(); ++column) {
    const Search& search = searches_[column];
    if (!search.is_found) return NotFound(wanted_[column], search);
    if (search.spellings.size() > 1) {
      return Ambiguous(wanted_[column], *search.spellings.begin(), *search.spellings.rbegin());
    }
  }
  return absl::OkStatus();
}

}  // namespace tablecheck
