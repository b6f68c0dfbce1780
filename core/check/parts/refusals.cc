#include "core/check/parts/refusals.h"

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/base/work.h"

namespace tablecheck::query {

absl::Status CannotSplit(std::string_view reason) { return absl::UnimplementedError(reason); }

absl::Status CannotSplitColumn(std::string_view name, std::string_view reason) {
  return CannotSplit(absl::StrCat("column ", Quote(name), " ", reason));
}

std::optional<std::string_view> ReasonNotToSplit(const absl::Status& status) {
  if (!absl::IsUnimplemented(status) || !CauseOf(status).empty()) return std::nullopt;
  return status.message();
}

absl::Status AfterParts(const absl::Status& by_parts, const absl::Status& in_memory) {
  const std::optional<std::string_view> reason = ReasonNotToSplit(by_parts);
  if (!reason) return by_parts;
  return Within(absl::StrCat("it cannot be checked in parts on disk, since ", *reason), in_memory);
}

absl::Status AsLackOfDisk(const absl::Status& status) {
  if (status.ok()) return status;
  if (OptionsOf(status) == "max_disk") {
    return Refusal(kLimitExceeded, "",
                   absl::StrCat("the rows fit neither in memory nor in ",
                                Work::resources().max_disk_bytes, " bytes of disk; raise"),
                   {{"max_disk"}});
  }
  if (CauseOf(status) != kUnreadableFile.word) return status;
  return Refusal(kLimitExceeded, "",
                 absl::StrCat("the rows fit neither in memory nor on disk (", DetailOf(status),
                              "); make room in TMPDIR, or point that at a larger disk"));
}

}  // namespace tablecheck::query
