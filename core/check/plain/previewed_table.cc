#include "core/check/plain/previewed_table.h"

#include <numeric>

namespace tablecheck::audit {

PreviewedTable::PreviewedTable(const std::vector<std::string>& names, Role role,
                               const Reading& reading, const Resources& resources, Reader read)
    : names_(names),
      role_(role),
      reading_(reading),
      resources_(resources),
      read_(std::move(read)),
      columns_(names),
      spellings_(names.size(), reading.spelling) {
  if (!names.empty()) preview_.emplace(names.size(), resources);
}

absl::Status PreviewedTable::Add(TableFile file) {
  file.options.text.is_claim = role_ == Role::kClaimed;
  if (!preview_ || IsColumnar(file.format)) {
    TC_RETURN_IF_ERROR(Flush());
    return file.Read(columns_, notes_, resources_, read_);
  }
  Columns columns(names_);
  std::vector<size_t> places(names_.size());
  std::iota(places.begin(), places.end(), 0);
  preview_->Add(file, columns, places);
  held_.push_back(std::move(file));
  return preview_->is_over() || held_.size() == kMaxHeldFiles ? Flush() : absl::OkStatus();
}

absl::Status PreviewedTable::Flush() {
  if (held_.empty()) return absl::OkStatus();
  std::ranges::move(preview_.value().Settle(reading_, role_), spellings_.begin());
  preview_.reset();
  for (const TableFile& file : std::exchange(held_, {})) {
    TC_RETURN_IF_ERROR(file.Read(columns_, notes_, resources_, read_));
  }
  return absl::OkStatus();
}

}  // namespace tablecheck::audit
