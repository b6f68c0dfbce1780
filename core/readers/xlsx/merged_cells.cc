#include "core/readers/xlsx/merged_cells.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/readers/byte_stream.h"
#include "core/readers/xlsx/xml_part.h"

namespace tablecheck {
namespace {

constexpr std::string_view kTag = "mergeCell";
constexpr size_t kMaxRanges = 1 << 20;

// Few sheets have any, and a search is far quicker than parsing. A NUL is a sign of UTF-16.
absl::StatusOr<bool> MayHaveMerges(const ByteSource& bytes) {
  std::string window(size_t{64} << 10, ' ');
  while (true) {
    TC_RETURN_IF_ERROR(Work::Check());
    std::copy(window.end() - kTag.size(), window.end(), window.begin());
    TC_ASSIGN_OR_RETURN(const size_t size,
                        ReadFully(bytes, std::span(window).subspan(kTag.size())));
    if (memmem(window.data(), window.size(), kTag.data(), kTag.size()) != nullptr ||
        absl::StrContains(window, '\0')) {
      return true;
    }
    if (size == 0) return false;
  }
}

class RangeList final : public XmlPart {
 public:
  using XmlPart::XmlPart;

  std::vector<CellRange> ranges;

 private:
  absl::Status Start(std::string_view name, XmlAttributes attributes) override {
    if (name != kTag) return absl::OkStatus();
    if (const auto range = CellRange::Parse(attributes["ref"])) ranges.push_back(*range);
    if (ranges.size() <= kMaxRanges) return absl::OkStatus();
    return Refusal(kLimitExceeded, "",
                   absl::StrCat("a sheet may have at most ", kMaxRanges, " merged cells"));
  }
};

}  // namespace

absl::StatusOr<MergedCells> MergedCells::Read(const Archive& archive, const std::string& part) {
  MergedCells cells;
  TC_ASSIGN_OR_RETURN(const ByteSource searched, archive.OpenPart(part));
  TC_ASSIGN_OR_RETURN(const bool may_have_some, MayHaveMerges(searched));
  if (!may_have_some) return cells;
  TC_ASSIGN_OR_RETURN(ByteSource parsed, archive.OpenPart(part));
  RangeList list(std::move(parsed));
  TC_RETURN_IF_ERROR(list.ParseAll());
  cells.ranges_ = std::move(list.ranges);
  std::ranges::sort(cells.ranges_, std::greater());
  return cells;
}

std::map<int64_t, MergedCells::Open>& MergedCells::In(int64_t row) {
  if (std::exchange(row_, row) == row) return open_;
  for (; !ranges_.empty() && ranges_.back().first_row <= row; ranges_.pop_back()) {
    open_[ranges_.back().first_column] = {ranges_.back()};
  }
  std::erase_if(open_, [&](const auto& each) { return each.second.range.last_row < row; });
  return open_;
}

MergedCells::Open* MergedCells::At(int64_t row, int64_t column) {
  auto next = In(row).upper_bound(column);
  if (next == open_.begin()) return nullptr;
  Open& last = std::prev(next)->second;
  return last.range.Has(row, column) ? &last : nullptr;
}

}  // namespace tablecheck
