#include "core/readers/xlsx/shared_strings.h"

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/readers/xlsx/archive.h"

namespace tablecheck {
namespace {

constexpr size_t kMaxHeldStringBytes = 4 << 20;
constexpr size_t kMaxSharedStrings = 32 << 20;

}  // namespace

absl::Status SharedStrings::Start(std::string_view name, XmlAttributes /*attributes*/) {
  text_ = rich_text_.Start(name, current_);
  return absl::OkStatus();
}

absl::Status SharedStrings::End(std::string_view name) {
  text_ = rich_text_.End(name);
  if (name != "si") return absl::OkStatus();
  open_block_.append(current_).push_back('\0');
  current_.clear();
  if (++count_ > kMaxSharedStrings) {
    return Refusal(kLimitExceeded, "",
                   absl::StrCat("a workbook may have at most ", kMaxSharedStrings, " strings"));
  }
  if (count_ % kBlockStrings != 0) return absl::OkStatus();
  if (held_bytes_ < kMaxHeldStringBytes) {
    held_bytes_ += sizeof(std::string) + held_.emplace_back(open_block_).size();
  } else {
    TC_ASSIGN_OR_RETURN(spooled_.emplace_back(), spool_.Append(open_block_));
  }
  open_block_.clear();
  return absl::OkStatus();
}

absl::StatusOr<std::string_view> SharedStrings::BlockAt(size_t number) {
  if (number < held_.size()) return held_[number];
  if (number - held_.size() == spooled_.size()) return open_block_;
  const Extent extent = spooled_[number - held_.size()];
  // Large blocks share one place, which bounds the memory of all.
  Block& block = recent_[extent.size > (64 << 10) ? 0 : number % recent_.size()];
  if (block.number != number) {
    block = {number, std::string(extent.size, '\0')};
    TC_RETURN_IF_ERROR(ReadExtent(spool_.descriptor(), extent, 0, block.text).status());
  }
  return block.text;
}

absl::StatusOr<std::string_view> SharedStrings::Get(size_t index) {
  while (index >= count_ && !is_over()) TC_RETURN_IF_ERROR(ParseSome());
  if (index >= count_) return BrokenWorkbook("a cell refers to a string that is not there");
  TC_ASSIGN_OR_RETURN(std::string_view text, BlockAt(index / kBlockStrings));
  for (size_t i = 0; i < index % kBlockStrings; ++i) text.remove_prefix(text.find('\0') + 1);
  return text.substr(0, text.find('\0'));
}

}  // namespace tablecheck
