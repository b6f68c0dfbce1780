#include "core/readers/xlsx/merged_cells.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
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

int32_t RowIn(std::string_view reference) {
  int32_t row = 0;
  reference.remove_prefix(std::min(reference.find_first_of("0123456789"), reference.size()));
  return absl::SimpleAtoi(reference, &row) ? row : 0;
}

class RangeList final : public XmlPart {
 public:
  using XmlPart::XmlPart;

  std::vector<MergedCells::Range> ranges;

 private:
  absl::Status Start(std::string_view name, XmlAttributes attributes) override {
    if (name != kTag) return absl::OkStatus();
    const std::pair<std::string_view, std::string_view> ends =
        absl::StrSplit(attributes["ref"], ':');
    if (RowIn(ends.second) > RowIn(ends.first)) {
      ranges.push_back(
          {RowIn(ends.first), static_cast<int32_t>(ColumnOf(ends.first)), RowIn(ends.second)});
    }
    if (ranges.size() <= kMaxRanges) return absl::OkStatus();
    return Refusal(kLimitExceeded, "",
                   absl::StrCat("a sheet may have at most ", kMaxRanges, " merged cells"));
  }
};

}  // namespace

int64_t ColumnOf(std::string_view reference) {
  int64_t column = 0;
  for (const char letter : reference.substr(0, 4)) {
    if (!absl::ascii_isalpha(letter)) break;
    column = column * 26 + (absl::ascii_toupper(letter) - 'A' + 1);
  }
  return column;
}

absl::StatusOr<MergedCells> MergedCells::Read(const Archive& archive, const std::string& part) {
  MergedCells cells;
  TC_ASSIGN_OR_RETURN(const ByteSource searched, archive.OpenPart(part));
  TC_ASSIGN_OR_RETURN(const bool may_have_some, MayHaveMerges(searched));
  if (!may_have_some) return cells;
  TC_ASSIGN_OR_RETURN(ByteSource parsed, archive.OpenPart(part));
  RangeList list(std::move(parsed));
  TC_RETURN_IF_ERROR(list.ParseAll());
  cells.ranges_ = std::move(list.ranges);
  std::ranges::sort(cells.ranges_);
  return cells;
}

std::string* MergedCells::Start(int64_t row, int64_t column) {
  const auto start = [](const Range& range) {
    return std::pair<int64_t, int64_t>(range.first_row, range.column);
  };
  const auto found = std::ranges::lower_bound(ranges_, std::pair(row, column), {}, start);
  if (found == ranges_.end() || start(*found) != std::pair(row, column)) return nullptr;
  Open& open = open_[column];
  open.last_row = found->last_row;
  return &open.text;
}

const std::map<int64_t, MergedCells::Open>& MergedCells::In(int64_t row) {
  if (std::exchange(row_, row) != row) {
    std::erase_if(open_, [&](const auto& each) { return each.second.last_row < row; });
  }
  return open_;
}

}  // namespace tablecheck
