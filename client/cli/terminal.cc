#include "client/cli/terminal.h"

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace tablecheck::cli {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

std::string_view Environment(const char* name) {
  return absl::NullSafeStringView(std::getenv(name));
}

bool IsTerminal(int descriptor) { return isatty(descriptor) == 1 && Environment("TERM") != "dumb"; }

}  // namespace

std::string Styled(Style style, std::string_view text) {
  static const bool has_colour = IsTerminal(STDOUT_FILENO) && Environment("NO_COLOR").empty();
  constexpr std::array kCodes = {"1;32", "1;31", "33", "2", "1"};
  if (!has_colour) return std::string(text);
  return absl::StrCat("\x1b[", kCodes.at(static_cast<size_t>(style)), "m", text, "\x1b[0m");
}

ProgressBar::ProgressBar()
    : next_draw_(IsTerminal(STDERR_FILENO) ? start_ + absl::Milliseconds(300)
                                           : absl::InfiniteFuture()) {}

ProgressBar::~ProgressBar() {
  if (draw_count_ > 0) std::cerr << kEraseLine;
}

void ProgressBar::Show(std::optional<double> fraction) {
  const absl::Time now = absl::Now();
  if (now < next_draw_) return;
  next_draw_ = now + absl::Milliseconds(100);
  // It fits 40 columns, since a line that wraps cannot be erased.
  constexpr int kWidth = 20;
  std::string bar;
  for (int i = 0; i < kWidth; ++i) {
    const bool is_filled = fraction ? i + 0.5 < *fraction * kWidth : i == draw_count_ % kWidth;
    bar += is_filled ? "█" : "░";
  }
  const std::string percent = fraction ? absl::StrFormat(" %3.0f%%", *fraction * 100) : "";
  std::cerr << absl::StrCat(kEraseLine, "Reading ", bar, percent, " ",
                            absl::ToInt64Seconds(now - start_), " s");
  ++draw_count_;
}

}  // namespace tablecheck::cli
