#include "core/readers/columns.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"

namespace tablecheck {

Columns::Columns(const Listing& listing, std::vector<size_t> positions)
    : listing_(listing), positions_(std::move(positions)) {
  for (const size_t position : positions_) wanted_.push_back(listing.names[position]);
  for (size_t i = 0; i < listing.kinds.size(); ++i) listed_.emplace(listing.names[i], i);
}

absl::Status Columns::AddToListing(Names names) {
  positions_.clear();
  for (const std::string_view name : names) {
    const auto [entry, is_new] = listed_.emplace(name, listed_.size());
    positions_.push_back(entry->second);
    if (!is_new) continue;
    unfilled_->names.emplace_back(name);
    const auto [first, end] = by_plain_name_.equal_range(PlainName(name));
    for (const auto& [plain, other] : std::ranges::subrange(first, end)) {
      // A row that has both has two columns.
      if (std::ranges::count(names, unfilled_->names[other]) > 0) continue;
      unfilled_->respelt.emplace(other, name);
      unfilled_->respelt.emplace(entry->second, unfilled_->names[other]);
      break;
    }
    by_plain_name_.emplace(PlainName(name), entry->second);
  }
  unfilled_->kinds.resize(listed_.size());
  if (listed_.size() <= Listing::kMaxColumns) return absl::OkStatus();
  return Refusal(kLimitExceeded, "",
                 absl::StrCat("a table may have at most ", Listing::kMaxColumns, " columns"));
}

absl::StatusOr<std::vector<size_t>> Columns::Require(Names names) {
  if (unfilled_ != nullptr) unfilled_->names.assign(names.begin(), names.end());
  if (std::ranges::equal(names, listing_.names)) return positions_;
  return Refusal(kUnreadableFile, "", "it changed while it was being read");
}

void Columns::PlaceIn(std::string_view sheet, size_t margin) {
  if (unfilled_ == nullptr) return;
  unfilled_->sheet = sheet;
  unfilled_->margin = margin;
}

absl::StatusOr<std::vector<std::optional<size_t>>> Columns::Pick(Names names) {
  if (unfilled_ != nullptr) TC_RETURN_IF_ERROR(AddToListing(names));
  std::vector<std::optional<size_t>> positions(wanted_.size());
  for (size_t column = 0; column < wanted_.size(); ++column) {
    const size_t position = std::ranges::find(names, wanted_[column]) - names.begin();
    if (position < names.size()) positions[column] = position;
  }
  for (const std::string_view name : names) {
    const auto is_it = [&](const std::string& hint) { return NamesAreAlike(hint, name); };
    if (listed_.contains(name) || std::ranges::none_of(hints(), is_it)) continue;
    const std::scoped_lock lock(mutex_);
    if (!late_name_ || name < *late_name_) late_name_ = name;
  }
  return positions;
}

}  // namespace tablecheck
