#include "core/base/job.h"

#include "absl/strings/str_cat.h"
#include "core/base/error.h"

namespace tablecheck {

absl::Status Job::CountPairs(int64_t count) {
  if (pairs_left_.fetch_sub(count) >= count) return Work::Check();
  return Refusal(kLimitExceeded, "",
                 absl::StrCat("the joins would try over ", kMaxPairs,
                              " pairs of rows; is an equality between two tables missing?"));
}

}  // namespace tablecheck
