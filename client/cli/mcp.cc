#include "client/cli/mcp.h"

#include "client/cli/lines.h"
#include "client/mcp/connection.h"
#include "core/base/read_file.h"

namespace tablecheck::cli {

ExitCode ServeMcp(const std::vector<std::string>& folders,
                  const std::optional<std::string>& database,
                  const std::vector<std::string>& tool_ids, const mcp::Rigor& rigor) {
  absl::StatusOr<mcp::Roots> roots = mcp::Roots::Of(folders, database);
  if (!roots.ok()) return RefuseInWords(DetailOf(roots.status()));
  absl::StatusOr<mcp::Offer> offer = mcp::Offer::Of(tool_ids, rigor);
  if (!offer.ok()) return RefuseInWords(DetailOf(offer.status()));
  // Otherwise reading would flush the output, while another thread writes to it.
  std::cin.tie(nullptr);
  std::atomic<bool> is_heard = true;
  mcp::Connection connection(*std::move(roots), *std::move(offer), [&](std::string_view message) {
    is_heard = (std::cout << message << "\n").flush().good();
  });
  const auto answer = [&](int64_t /*number*/, const absl::StatusOr<std::string_view>& line) {
    connection.Take(line);
    if (!is_heard) connection.CancelAll();
    return is_heard.load();
  };
  // Well above the limit on arguments, so that a call just past that is refused with its id.
  constexpr size_t kMaxMessageBytes = 16 << 20;
  const bool was_read = ForEachLine(std::cin, kMaxMessageBytes, answer);
  connection.Close();
  return was_read ? kHolds : RefuseInWords(DetailOf(UnreadableFile("standard input")));
}

}  // namespace tablecheck::cli
