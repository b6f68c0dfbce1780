#include "core/readers/columns.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"

namespace tablecheck {
namespace {

constexpr size_t kMaxOthers = 5;
// Of the names that one file's rows carry. Later ones are not compared or suggested.
constexpr size_t kMaxPickedBytes = 256 << 10;

absl::Status Ambiguous(std::string_view wanted, std::string_view one, std::string_view other) {
  return Refusal(kAmbiguousInput, "",
                 absl::StrCat("column ", Quote(wanted), " could be ", Quote(one), " or ",
                              Quote(other), "; the table has both"));
}

absl::Status NoSuchColumn(std::string_view wanted, const auto& names) {
  const std::vector<std::string> list(names.begin(), names.end());
  return Refusal(
      kUnknownColumn, "",
      absl::StrCat("there is no column ", Quote(wanted), "; ", AdviceOnName(wanted, list)));
}

}  // namespace

void NameSet::Add(std::string_view name) {
  if (IsPlaceholder(name) || names_.size() == Listing::kMaxColumns) return;
  const auto [entry, is_new] =
      names_.try_emplace(absl::AsciiStrToLower(absl::StripAsciiWhitespace(name)), name);
  if (name < entry->second) entry->second = name;
}

void NameSet::NoteDifference(const NameSet& other, Notes& notes) const {
  if (empty() || other.empty()) return;
  for (const auto& [one, two] : {std::pair(this, &other), std::pair(&other, this)}) {
    for (const auto& [plain, name] : one->names_) {
      if (two->names_.contains(plain)) continue;
      if (notes.Has(kFilesDiffer)) return;
      return notes.Add(
          absl::StrCat("The files of one table differ: only some have column ", Quote(name), "."),
          kFilesDiffer);
    }
  }
}

Columns::Columns(std::vector<std::string> wanted) {
  for (std::string& name : wanted) searches_.push_back({std::move(name)});
  StartFile({});
}

std::vector<std::optional<size_t>> Columns::StartFile(std::span<const std::string> given) {
  std::vector<std::optional<size_t>> places(searches_.size());
  wanted_.clear();
  sought_.clear();
  file_names_ = {};
  file_picked_.clear();
  picked_bytes_ = 0;
  for (size_t column = 0; column < searches_.size(); ++column) {
    Search& search = searches_[column];
    const auto found = std::ranges::find_if(
        given, [&](const std::string& name) { return NamesAreAlike(name, search.name); });
    if (found != given.end()) {
      search.is_found = true;
      places[column] = found - given.begin();
    } else {
      wanted_.push_back(search.name);
      sought_.push_back(column);
    }
  }
  given_.assign(given.begin(), given.end());
  return places;
}

void Columns::EndFile(Notes& notes) {
  if (file_names_.empty()) return;
  for (const std::string& name : given_) file_names_.Add(name);
  first_names_.NoteDifference(file_names_, notes);
  if (first_names_.empty()) first_names_ = file_names_;
}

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

void Columns::NoteOthers(Names names, std::span<const std::optional<size_t>> positions) {
  for (size_t i = 0; i < names.size(); ++i) {
    const auto is_alike = [&](const std::string& name) { return NamesAreAlike(name, names[i]); };
    if (std::ranges::count(positions, std::optional(i)) > 0 || IsPlaceholder(names[i]) ||
        std::ranges::any_of(given_, is_alike) || others_.contains(names[i])) {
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
    if (!position) return NoSuchColumn(wanted_[column], names);
    positions.push_back(*position);
    searches_[sought_[column]].is_found = true;
  }
  for (const std::string_view name : names) file_names_.Add(name);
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
    Search& search = searches_[sought_[column]];
    if (position) {
      search.is_found = true;
      search.spellings.emplace(names[*position]);
      if (search.spellings.size() > 2) search.spellings.erase(std::prev(search.spellings.end()));
    }
  }
  for (const std::string_view name : names) {
    if (file_picked_.contains(name) || picked_bytes_ > kMaxPickedBytes) continue;
    picked_bytes_ += name.size();
    if (first_names_.empty()) picked_names_.emplace(name);
    file_picked_.emplace(name);
    file_names_.Add(name);
  }
  NoteOthers(names, positions);
  return positions;
}

absl::Status Columns::CheckAllFound() const {
  for (const Search& search : searches_) {
    if (!search.is_found) return NoSuchColumn(search.name, picked_names_);
    if (search.spellings.size() > 1) {
      return Ambiguous(search.name, *search.spellings.begin(), *search.spellings.rbegin());
    }
  }
  return absl::OkStatus();
}

}  // namespace tablecheck
