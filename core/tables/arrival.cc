#include "core/tables/arrival.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"

namespace tablecheck {

absl::Status CannotReadAgain(std::string_view reason) {
  return Refusal(kAmbiguousInput, "",
                 absl::StrCat(reason,
                              ", and a long pipe or stream is read only once; check it as a file, "
                              "or CAST the columns that the question uses"));
}

absl::Status Arrival::HoldMore() {
  TC_RETURN_IF_ERROR(fault_);
  std::string part(held_.empty() ? 16 << 10 : 256 << 10, '\0');
  size_t size = 0;
  while (size < part.size() && !has_ended_ && fault_.ok()) {
    const absl::StatusOr<size_t> read = rest_(std::span(part).subspan(size));
    fault_ = read.status();
    has_ended_ = read.ok() && *read == 0;
    size += read.value_or(0);
  }
  is_whole_ = has_ended_;
  held_size_ += size;
  if (size > 0) held_.push_back(size == part.size() ? std::move(part) : part.substr(0, size));
  return fault_;
}

absl::StatusOr<size_t> Arrival::Hold(size_t size) {
  while (!has_ended_ && (held_.empty() || held_size_ < size)) TC_RETURN_IF_ERROR(HoldMore());
  return held_size_;
}

bool Arrival::can_flow() const {
  if (format_ == v1::TABLE_FORMAT_ARROW) return held_.empty() || !held_[0].starts_with("ARROW1");
  return format_ != v1::TABLE_FORMAT_PARQUET && format_ != v1::TABLE_FORMAT_XLSX;
}

absl::StatusOr<size_t> Arrival::Pour(std::span<char> buffer) {
  is_spent_ = true;
  if (!held_.empty()) {
    const size_t size = held_[0].copy(buffer.data(), buffer.size());
    if (held_[0].erase(0, size).empty()) held_.pop_front();
    return size;
  }
  TC_RETURN_IF_ERROR(fault_);
  if (has_ended_) return 0;
  TC_ASSIGN_OR_RETURN(const size_t size, rest_(buffer));
  has_ended_ = size == 0;
  return size;
}

absl::Status Arrival::MoveTo(Spool& spool) {
  if (is_spent_) return absl::OkStatus();
  TC_ASSIGN_OR_RETURN(extent_, spool.Append(std::bind_front(&Arrival::Pour, this)));
  spool_ = &spool;
  is_whole_ = true;
  return absl::OkStatus();
}

ByteSource Arrival::HeldBytes() {
  return [this, part = size_t{0},
          offset = size_t{0}](std::span<char> buffer) mutable -> absl::StatusOr<size_t> {
    if (part == held_.size() && !has_ended_) {
      if (held_size_ >= kMaxHeldBytes) return absl::OutOfRangeError("");
      TC_RETURN_IF_ERROR(HoldMore());
    }
    if (part == held_.size()) return 0;
    const size_t size = held_[part].copy(buffer.data(), buffer.size(), offset);
    offset += size;
    if (offset == held_[part].size()) std::tie(part, offset) = std::pair(part + 1, 0);
    return size;
  };
}

ByteSource Arrival::Bytes() {
  return spool_ != nullptr ? BytesOf(spool_->descriptor(), extent_, [](double) {}) : HeldBytes();
}

OpenedReader Arrival::Open(const ReadContext& context) {
  if (spool_ != nullptr) {
    return OpenExtent(format_, spool_->descriptor(), extent_, [](double) {}, context);
  }
  if (is_spent_) return CannotReadAgain("the check needs a second pass");
  return OpenStream(
      format_,
      is_whole_ || context.is_preview ? HeldBytes() : std::bind_front(&Arrival::Pour, this),
      context);
}

}  // namespace tablecheck
