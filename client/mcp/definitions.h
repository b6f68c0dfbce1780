// The tools' definitions, as MCP lists them. Those that read files take paths where REST takes
// rows, so that the agent being checked does not supply the rows.
#pragma once

#include <string>
#include <string_view>

#include <vector>
#include "client/mcp/offer.h"
#include "client/mcp/roots.h"

namespace tablecheck::mcp {

inline constexpr size_t kMaxPaths = 10'000;
inline constexpr size_t kMaxDescribedPaths = 100;

// The fields of a query's question that table-describe takes too.
std::vector<std::string_view> ReadingFields();

// A JSON array of MCP's Tool.
std::string ListTools(const Roots& roots, const Offer& offer);

}  // namespace tablecheck::mcp
