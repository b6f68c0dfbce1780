#include "core/readers/columns.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"

namespace tablecheck {
namespace {

constexpr size_t kMaxOthers = 5;

absl::Status Ambiguous(std::string_view wanted, std::string_view one, std::string_view other) {
  return Refusal(kAmbiguousInput, "",
                 absl::StrCat("column ", Quote(wanted), " could be ", Quote(one), " or ",
                              Quote(other), "; the table has both"));
}

}  // namespace

Columns::Columns(std::vector<std::string> wanted)
    : wanted_(std::move(wanted)), searches_(wanted_.size()) {}

Columns::Columns(const Listing& listing, std::vector<size_t> positions)
    : listing_(&listing), positions_(std::move(positions)) {
  for (const size_t position : positions_) wanted_.push_back(listing.names[position]);
}

absl::Status Columns::AddToListing(Names names) {
  positions_.clear();
  for (const std::string_view name : names) {
    const auto [entry, is_new] = listed_.emplace(name, listed_.size());
    if (is_new) unfilled_->names.emplace_back(name);
    positions_.push_back(entry->second);
  }
  unfilled_->kinds.resize(listed_.size());
  if (listed_.size() <= Listing::kMaxColumns) return absl::OkStatus();
  return Refusal(kLimitExceeded, "",
                 absl::StrCat("a table may have at most ", Listing::kMaxColumns, " columns"));
}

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
  if (unfilled_ != nullptr) unfilled_->names.assign(names.begin(), names.end());
  if (listing_ != nullptr) {
    if (std::ranges::equal(names, listing_->names)) return positions_;
    return Refusal(kUnreadableFile, "", "it changed while it was being read");
  }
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
  if (unfilled_ != nullptr) TC_RETURN_IF_ERROR(AddToListing(names));
  if (listing_ != nullptr) {
    for (size_t column = 0; column < wanted_.size(); ++column) {
      const size_t position = std::ranges::find(names, wanted_[column]) - names.begin();
      if (position < names.size()) positions[column] = position;
    }
    return positions;
  }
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
