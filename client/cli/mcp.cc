#include "client/cli/mcp.h"

#include "client/cli/lines.h"
#include "client/mcp/connection.h"
#include "core/base/read_file.h"

namespace tablecheck::cli {

ExitCode ServeMcp(const std::vector<std::string>& folders) {
  absl::StatusOr<mcp::Roots> roots = mcp::Roots::Of(folders);
  if (!roots.ok()) return RefuseInWords(DetailOf(roots.status()));
  mcp::Connection connection(*std::move(roots));
  const auto answer = [&](int64_t /*number*/, const absl::StatusOr<std::string_view>& line) {
    if (const std::optional<std::string> response = connection.Answer(line)) {
      std::cout << *response << "\n";
    }
    return std::cout.flush().good();
  };
  return ForEachLine(std::cin, answer) ? kHolds
                                       : RefuseInWords(DetailOf(UnreadableFile("standard input")));
}

}  // namespace tablecheck::cli
