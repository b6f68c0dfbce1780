// The tools that one server offers.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/mcp/rigor.h"

namespace tablecheck::mcp {

inline constexpr std::string_view kAuditId = "table-audit";
inline constexpr std::string_view kQueryId = "table-query-check";
inline constexpr std::string_view kReportId = "table-report-check";
inline constexpr std::string_view kDescribeId = "table-describe";

class Offer {
 public:
  // No id means every tool.
  static absl::StatusOr<Offer> Of(std::vector<std::string> ids, Rigor rigor = {});

  bool Has(std::string_view id) const;
  // Whoever picks tools is saving a model's context.
  bool is_brief() const { return !ids_.empty(); }
  // MCP's `instructions`.
  std::string Instructions() const;
  const Rigor& rigor() const { return rigor_; }

 private:
  std::vector<std::string> ids_;
  Rigor rigor_;
};

}  // namespace tablecheck::mcp
