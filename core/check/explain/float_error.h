// Whether adding a column up in binary floats could give a claim.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/check/claim/claimed_number.h"

namespace tablecheck {

// What is known of the numbers under one aggregate.
struct FloatEvidence {
  std::map<std::string, Value, std::less<>> totals;  // By the names count, sum, avg, min and max.
  int places = 0;
  bool has_single_floats = false;
};

bool IsFloatError(std::string_view function, const FloatEvidence& evidence,
                  const ClaimedNumber& claimed);

}  // namespace tablecheck
