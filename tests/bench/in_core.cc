// Usage: in_core JSON_FILE MESSAGE_FILE
// Times one group-by request inside core, in each form, beside only parsing it. Prints the medians,
// in seconds, as JSON.
#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>
#include <map>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/read_file.h"
#include "core/tools/tools.h"
#include "simdjson.h"

int main(int argc, char** argv) {
  namespace pb = google::protobuf;
  CHECK_EQ(argc, 3);
  const simdjson::padded_string json(tablecheck::ReadFile(argv[1]).value());
  const std::string message = tablecheck::ReadFile(argv[2], 8 << 20).value();
  const tablecheck::Tool& tool = *tablecheck::FindTool("table-groupby-check").value();
  simdjson::dom::parser parser;
  std::string reply;
  const auto parse_message = [&] {
    pb::Arena arena;
    return tool.request_prototype->New(&arena)->ParseFromString(message);
  };
  const auto check_message = [&] {
    pb::Arena arena;
    return tool.RunMessage(message, *tool.response_prototype->New(&arena)).value().valid;
  };
  const std::map<std::string, std::function<bool()>> works = {
      {"json_parse", [&] { return parser.parse(json).error() == simdjson::SUCCESS; }},
      {"json_check", [&] { return tool.RunJson(json, reply).value().valid; }},
      {"typed_parse", parse_message},
      {"typed_check", check_message},
  };

  // The works take turns, so that a noisy moment slows them all. Each turn starts by warming up.
  std::map<std::string, std::vector<double>> times;
  for (int turn = 0; turn < 30; ++turn) {
    for (const auto& [name, work] : works) {
      for (int i = 0; i < 6; ++i) {
        const auto start = std::chrono::steady_clock::now();
        CHECK(work()) << name;
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        if (i > 0) times[name].push_back(elapsed.count());
      }
    }
  }
  std::vector<std::string> members;
  for (auto& [name, seconds] : times) {
    std::ranges::sort(seconds);
    members.push_back(absl::StrFormat(R"("%s":%g)", name, seconds[seconds.size() / 2]));
  }
  std::cout << "{" << absl::StrJoin(members, ",") << "}\n";
}
