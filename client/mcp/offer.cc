#include "client/mcp/offer.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/error.h"
#include "core/tools/tools.h"

namespace tablecheck::mcp {
namespace {

std::vector<std::string_view> KnownIds() {
  std::vector<std::string_view> ids = {kDescribeId};
  for (const Tool& tool : AllTools()) ids.emplace_back(tool.id);
  return ids;
}

}  // namespace

absl::StatusOr<Offer> Offer::Of(std::vector<std::string> ids, Rigor rigor) {
  TC_RETURN_IF_ERROR(rigor.CheckIsValid());
  for (const std::string& id : ids) {
    if (std::ranges::count(KnownIds(), id) > 0) continue;
    return Refusal(kUnknownTool, "",
                   absl::StrCat("there is no tool ", Quote(id), "; the tools are ",
                                absl::StrJoin(KnownIds(), ", ")));
  }
  Offer offer;
  offer.ids_ = std::move(ids);
  offer.rigor_ = std::move(rigor);
  return offer;
}

bool Offer::Has(std::string_view id) const {
  return ids_.empty() ? std::ranges::count(KnownIds(), id) > 0 : std::ranges::count(ids_, id) > 0;
}

std::string Offer::Instructions() const {
  const bool has_inline = std::ranges::any_of(
      AllTools(), [&](const Tool& tool) { return !tool.takes_sql && Has(tool.id); });
  const bool checks = has_inline || Has(kQueryId) || Has(kAuditId) || Has(kReportId);
  return absl::StrCat(
      checks ? "Check a number about a table before you report it. " : "",
      Has(kDescribeId) ? "Use table-describe to find the files and see their columns. " : "",
      Has(kReportId) ? "Use table-report-check on your whole answer, until it is valid. " : "",
      Has(kQueryId) ? "Use table-query-check for whatever a SELECT over files can state. " : "",
      Has(kAuditId) ? "Use table-audit for totals of one table in a file. " : "",
      has_inline ? "A tool that takes rows inline takes up to 1 MiB of them. " : "",
      checks ? "A wrong claim gets valid: false and the right value. " : "",
      "An error means that nothing was checked: fix what it names and call again.",
      rigor_.InWords());
}

}  // namespace tablecheck::mcp
