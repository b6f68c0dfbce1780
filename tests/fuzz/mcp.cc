// MCP messages, one on each line. The root is the working directory, which tests/fuzz/run makes.
#include "absl/log/check.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "client/mcp/connection.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto roots = tablecheck::mcp::Roots::Of({}).value();
  tablecheck::mcp::Connection connection(roots);
  for (const std::string_view line :
       absl::StrSplit(std::string_view(reinterpret_cast<const char*>(data), size), '\n')) {
    const std::optional<std::string> response = connection.Answer(line);
    if (!response) continue;
    CHECK_OK(tablecheck::CheckJsonSyntax(*response));
    CHECK(!absl::StrContains(*response, '\n') && !absl::StrContains(*response, '\r'));
    const auto members = tablecheck::JsonMembers::Split(*response).value();
    CHECK_NE(members.Find("result").has_value(), members.Find("error").has_value());
  }
  return 0;
}
