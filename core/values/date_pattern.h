// The patterns of to_char and to_date, such as 'DD Mon YYYY'.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/values/moments.h"

namespace tablecheck {

inline constexpr auto kMonthNames =
    std::to_array<std::string_view>({"January", "February", "March", "April", "May", "June", "July",
                                     "August", "September", "October", "November", "December"});

class DatePattern {
 public:
  struct Symbol;

  // Refuses a letter that is neither a known field nor in double quotes.
  static absl::StatusOr<DatePattern> Parse(std::string_view text);

  // The moment is on the calendar.
  void Print(const Moment& moment, std::string& out) const;
  // None if the text does not fit, or names no real day.
  std::optional<Moment> Scan(std::string_view text) const;

  bool has_date() const;
  // Whether Scan can use all of its fields.
  bool is_scannable() const;

 private:
  // A field, or text that stands for itself.
  struct Part {
    const Symbol* symbol = nullptr;
    std::string text;  // As it was written.
    bool is_padded = true;
  };

  std::vector<Part> parts_;
};

}  // namespace tablecheck
