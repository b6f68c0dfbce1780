#pragma once

#include <string_view>

namespace tablecheck {

// The programs' version. Each tool has its own.
inline constexpr std::string_view kVersion = "0.1.0";

}  // namespace tablecheck
