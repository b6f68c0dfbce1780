#include "core/check/claim/column_pairing.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/base/names.h"

namespace tablecheck::query {
namespace {

absl::StatusOr<Positions> ByPosition(const std::vector<std::string>& wanted,
                                     const std::vector<std::string>& names, bool has_order) {
  const size_t first = names.size() == wanted.size() + 1 && IsPlaceholder(names[0]) ? 1 : 0;
  bool fits = names.size() == first + wanted.size() && (has_order || names.size() == 1);
  Positions positions;
  for (size_t i = 0; i < wanted.size() && fits; ++i) {
    const std::string& name = names[positions.emplace_back(first + i).value()];
    fits = NamesAreAlike(name, wanted[i]) ||
           std::ranges::none_of(wanted,
                                [&](const std::string& each) { return NamesAreAlike(name, each); });
  }
  if (fits) return positions;
  return Refusal(
      kUnknownColumn, "",
      absl::StrCat("its columns, ", ListNames(names), ", do not pair with the result's, ",
                   ListNames(wanted), "; give them those names"));
}

// As in a source, the exact spelling settles it.
absl::Status CheckNamesAreSingle(const std::vector<std::string>& wanted,
                                 const std::vector<std::string>& names,
                                 const Positions& positions) {
  for (size_t other = 0; other < names.size(); ++other) {
    if (std::ranges::count(positions, std::optional(other)) > 0) continue;
    for (size_t i = 0; i < wanted.size(); ++i) {
      const size_t own = positions[i].value();
      if (!NamesAreAlike(names[other], wanted[i]) ||
          (names[own] == wanted[i] && names[other] != wanted[i])) {
        continue;
      }
      return Refusal(kAmbiguousInput, "",
                     absl::StrCat("its columns ", std::min(own, other) + 1, " and ",
                                  std::max(own, other) + 1, " could each be ", Quote(wanted[i]),
                                  "; to choose one, rename or remove the other"));
    }
  }
  return absl::OkStatus();
}

}  // namespace

Positions ByName(const std::vector<std::string>& wanted, const std::vector<std::string>& names) {
  Positions positions(wanted.size());
  std::vector<bool> is_taken(names.size());
  for (const bool exactly : {true, false}) {
    for (size_t i = 0; i < wanted.size(); ++i) {
      for (size_t position = 0; position < names.size() && !positions[i]; ++position) {
        if (is_taken[position] ||
            (exactly ? names[position] != wanted[i] : !NamesAreAlike(names[position], wanted[i]))) {
          continue;
        }
        positions[i] = position;
        is_taken[position] = true;
      }
    }
  }
  return positions;
}

absl::StatusOr<Positions> PairNames(const std::vector<std::string>& wanted,
                                    const std::vector<std::string>& names, bool has_order) {
  Positions positions = ByName(wanted, names);
  const auto missing_count = std::ranges::count(positions, std::optional<size_t>());
  // The one that is left has its partner's place.
  if (const size_t own = std::ranges::find(positions, std::optional<size_t>()) - positions.begin();
      missing_count == 1 && has_order && names.size() == wanted.size() &&
      std::ranges::count(positions, std::optional(own)) == 0 &&
      std::ranges::none_of(wanted,
                           [&](const auto& each) { return NamesAreAlike(each, names[own]); })) {
    positions[own] = own;
  } else if (missing_count > 0) {
    return ByPosition(wanted, names, has_order);
  }
  TC_RETURN_IF_ERROR(CheckNamesAreSingle(wanted, names, positions));
  return positions;
}

}  // namespace tablecheck::query
