// What only a terminal gets: colour and a progress bar.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/time/clock.h"

namespace tablecheck::cli {

enum class Style : uint8_t { kGood, kBad, kHint, kQuiet, kStrong };

// `text` in that style if standard output is a terminal that wants colour, and otherwise as it is.
std::string Styled(Style style, std::string_view text);

// Draws on standard error, if that is a terminal and the work turns out to be long. It erases
// itself when destroyed. One call at a time.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // `fraction` is unset when the input's size is not known.
  void Show(std::optional<double> fraction);

 private:
  absl::Time start_ = absl::Now();
  absl::Time next_draw_;
  int draw_count_ = 0;
};

}  // namespace tablecheck::cli
