#include "core/wire/input_size.h"

#include "absl/strings/str_cat.h"
#include "core/base/error.h"

namespace tablecheck {

absl::Status InputTooLarge(size_t max_bytes) {
  return Refusal(
      kInputTooLarge, "",
      absl::StrCat(
          "the request may be at most ", max_bytes,
          " bytes of JSON; StreamAudit, StreamQuery and StreamReport take tables of any size"));
}

absl::Status TooManyFields(size_t max_bytes) {
  if (max_bytes <= kMaxInputBytes) return InputTooLarge(max_bytes);
  return Refusal(kLimitExceeded, "",
                 "apart from plain rows, the request has more fields and elements than any needs");
}

}  // namespace tablecheck
