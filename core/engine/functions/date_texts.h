// Dates as C's strftime writes them, and as SQLite reads and moves them.
#pragma once

#include <string>
#include <string_view>

#include "core/engine/program.h"

namespace tablecheck {

// The formats are Abseil's.
absl::StatusOr<Vector> PrintByFormat(Arguments clocks, const std::string& format);
absl::StatusOr<Vector> ScanByFormat(Arguments texts, const std::string& format);

// Takes a time value of SQLite, as text or a number, and then its modifiers. It gives timestamps,
// or null where SQLite does. What its versions disagree on is refused.
absl::StatusOr<Vector> ModifyDates(Arguments arguments);

}  // namespace tablecheck
