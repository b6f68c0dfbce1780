// Usage: judge [NAME=PATH]...
// Reads one request of table-query-check a line, without its tables. For each it prints the reply
// with the planner's rewrites and then without them, which no public interface can ask for.
#include <iostream>
#include <span>
#include <string>

#include "core/base/bundled_zones.h"
#include "core/check/ask/check.h"
#include "core/wire/json_request.h"
#include "core/wire/json_writer.h"

namespace tablecheck {
namespace {

absl::Status Judge(std::string_view line, Files files, Rewrites rewrites) {
  v1::CheckQueryRequest request;
  return WithJsonRequest(line, request, [&](Tables& tables) -> absl::Status {
    TC_ASSIGN_OR_RETURN(query::Question question, query::Question::Parse(request.question()));
    question.rewrites = rewrites;
    files.claimed_rows = &tables;
    const Resources resources;
    Inputs inputs;
    TC_ASSIGN_OR_RETURN(const query::Verdict verdict,
                        Work::Run(resources, [&]() -> absl::StatusOr<query::Verdict> {
                          TC_RETURN_IF_ERROR(inputs.Load(files, question));
                          return Check(question, inputs, resources);
                        }));
    std::cout << ToJson(verdict.reply) << '\n';
    return absl::OkStatus();
  });
}

void JudgeLines(std::span<char*> tables) {
  UseBundledZones();
  Files files;
  for (const char* table : tables) {
    files.tables.push_back(Files::Named::Parse(table));
  }
  for (std::string line; std::getline(std::cin, line);) {
    for (const Rewrites rewrites : {Rewrites::kAll, Rewrites::kOnlyNeeded}) {
      const absl::Status status = Judge(line, files, rewrites);
      if (status.ok()) continue;
      std::cout << R"({"cause":)" << JsonString(CauseOf(status)) << R"(,"message":)"
                << JsonString(status.message()) << "}\n";
    }
    std::cout.flush();
  }
}

}  // namespace
}  // namespace tablecheck

int main(int argc, char** argv) { tablecheck::JudgeLines(std::span(argv, argc).subspan(1)); }
