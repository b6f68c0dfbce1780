// The patterns of to_char for numbers, such as 'FM$999,990.00'.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/values/decimal.h"

namespace tablecheck {

class NumberPattern {
 public:
  // It takes FM, the digits 9 and 0, a point or D, commas or G, and signs like $ and % around them.
  static absl::StatusOr<NumberPattern> Parse(std::string_view text);

  int places() const { return static_cast<int>(fraction_.size()); }
  // The number has been rounded to those. One that is too long is refused.
  absl::Status Print(const Decimal& number, std::string& out) const;

 private:
  bool is_padded_ = true;
  bool has_point_ = false;
  std::string before_;
  std::string whole_;
  std::string fraction_;
  std::string after_;
};

}  // namespace tablecheck
