// The tools' definitions, as MCP lists them. Those that read files take paths where REST takes
// rows, so that the agent being checked does not supply the rows.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "client/mcp/offer.h"
#include "client/mcp/roots.h"

namespace tablecheck::mcp {

inline constexpr size_t kMaxPaths = 10'000;
inline constexpr size_t kMaxDescribedPaths = 100;

// The fields of a query's question that table-describe takes too.
inline constexpr auto kReadingFields = std::to_array<std::string_view>(
    {"null_tokens", "decimal_comma", "thousands", "delimiter", "encoding", "time_zone", "total_row",
     "date_order", "header_line", "footer_lines", "short_rows", "quotes"});

// A JSON array of MCP's Tool.
std::string ListTools(const Roots& roots, const Offer& offer);

}  // namespace tablecheck::mcp
