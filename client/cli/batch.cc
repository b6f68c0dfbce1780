#include "client/cli/batch.h"

#include <algorithm>
#include <array>
#include <fstream>

#include "client/cli/lines.h"
#include "client/cli/run.h"
#include "core/base/read_file.h"
#include "core/wire/envelope.h"
#include "core/wire/json_members.h"

namespace tablecheck::cli {
namespace {

// Well above any tool's limit, so that a request just past that is refused with its id.
constexpr size_t kMaxLineBytes = kMaxLargeInputBytes + (16 << 20);

// Sets `id` to the line's, as JSON, as soon as that is known.
absl::StatusOr<Verdict> CheckLine(const Connection* client,
                                  const absl::StatusOr<std::string_view>& text, std::string& id) {
  TC_RETURN_IF_ERROR(text.status());
  TC_ASSIGN_OR_RETURN(const JsonMembers line, JsonMembers::Split(*text));
  if (const std::optional<std::string_view> given = line.Find("id")) {
    TC_RETURN_IF_ERROR(Within("", CheckJsonSyntax(*given), "/id"));
    id = *given;
    std::ranges::replace(id, '\r', ' ');  // Only a space to JSON, but a line end to some readers.
  }
  TC_ASSIGN_OR_RETURN(const std::string tool_id, line.RequireString("tool"));
  TC_ASSIGN_OR_RETURN(const std::string_view input, line.Require("input"));
  TC_RETURN_IF_ERROR(line.AllowOnly({"id", "tool", "input"}));
  return CheckJson(client, tool_id, input);
}

}  // namespace

ExitCode RunBatch(const std::string& path, const Remote& remote) {
  const absl::StatusOr<std::unique_ptr<Connection>> client = remote.Connect(kLargeCallTimeout);
  if (!client.ok()) return RefuseInJson(client.status());
  std::ifstream file;
  if (path != "-") file.open(path, std::ios::binary);
  if (!file) return RefuseInJson(UnreadableFile(path));

  constexpr std::array kOutcomes = {"held", "wrong", "refused"};
  std::array<int64_t, kOutcomes.size()> counts{};
  ExitCode worst = kHolds;
  const auto answer = [&](int64_t number, const absl::StatusOr<std::string_view>& text) {
    std::string id = "null";
    const absl::StatusOr<Verdict> verdict = CheckLine(client->get(), text, id);
    const ExitCode outcome = verdict.ok() ? ExitCodeOf(verdict->valid) : kNotChecked;
    ++counts.at(outcome);
    worst = std::max(worst, outcome);
    std::cout << R"({"line":)" << number << R"(,"id":)" << id << R"(,"outcome":")"
              << kOutcomes.at(outcome) << (verdict.ok() ? R"(","output":)" : R"(","error":)")
              << (verdict.ok() ? verdict->json : ErrorJson(verdict.status())) << "}\n";
    // A harness may wait for this result before it writes the next line.
    return std::cout.flush().good();
  };
  if (!ForEachLine(path == "-" ? std::cin : file, kMaxLineBytes, answer)) {
    return RefuseInJson(UnreadableFile(path));
  }
  std::cerr << counts[kHolds] << " held, " << counts[kDoesNotHold] << " wrong, "
            << counts[kNotChecked] << " refused\n";
  return worst;
}

}  // namespace tablecheck::cli
