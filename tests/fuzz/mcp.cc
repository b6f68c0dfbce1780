// MCP messages, one on each line. The root is the working directory, which tests/fuzz/run makes.
#include "absl/log/check.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "client/mcp/connection.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto roots = tablecheck::mcp::Roots::Of({}).value();
  tablecheck::mcp::Connection connection(roots, {}, [](std::string_view message) {
    CHECK_OK(tablecheck::CheckJsonSyntax(message));
    CHECK(!absl::StrContains(message, '\n') && !absl::StrContains(message, '\r'));
    const auto members = tablecheck::JsonMembers::Split(message).value();
    CHECK(members.Find("method") ||
          members.Find("result").has_value() != members.Find("error").has_value());
  });
  for (const std::string_view line :
       absl::StrSplit(std::string_view(reinterpret_cast<const char*>(data), size), '\n')) {
    connection.Take(line);
  }
  return 0;
}
