#include "client/checks/command.h"

#include <array>
#include <fstream>
#include <memory>

#include "client/checks/output.h"
#include "client/checks/summary.h"
#include "client/checks/yaml.h"
#include "client/cli/flags.h"
#include "core/base/read_file.h"
#include "core/tables/local_file.h"

namespace tablecheck::cli {
namespace {

struct SummaryFile {
  std::string (*write)(std::string_view file, std::span<const CheckResult> results);
  std::optional<std::string> path;
  std::ofstream stream;
};

class CheckCommand {
 public:
  explicit CheckCommand(CLI::App& command) {
    command.add_option("FILE", path_, "The checks, in YAML (tablecheck.yaml)")->type_name("");
    command.add_option("--junit", summaries_[0].path, "Also write the results as JUnit XML")
        ->type_name("FILE");
    command.add_option("--markdown", summaries_[1].path, "Also write them as Markdown")
        ->type_name("FILE");
    command.add_flag("--json", json_, "Print the results, or the error, as JSON");
    AddDatabaseFlag(command, database_);
    AddResourceFlags(command, resources_, max_seconds_);
  }

  ExitCode Run() {
    resources_.max_seconds = max_seconds_.value_or(resources_.max_seconds);
    const absl::StatusOr<std::string> text = ReadFile(path_, YamlDocument::kMaxBytes + 1);
    absl::StatusOr<CheckFile> file = text.ok() ? CheckFile::Parse(path_, *text) : text.status();
    if (file.ok() && database_) file->database = database_;
    if (file.ok()) {
      for (CheckFile::Check& check : file->checks) {
        Files{.database = file->database}.LendDialect(check.question);
      }
    }
    absl::Status status = file.status();
    status.Update(OpenSummaries(text.value_or(""), file));
    const std::vector<CheckResult> results =
        status.ok() ? RunChecks(*file)
                    : std::vector{CheckResult::Refused("the check file", 1, status)};
    status.Update(WriteSummaries(results));
    if (!status.ok()) return json_ ? RefuseInJson(status) : RefuseInWords(RefusalInWords(status));
    const CheckTotals totals = CheckTotals::Of(results);
    return totals.refused > 0 ? kNotChecked : ExitCodeOf(totals.failed == 0);
  }

 private:
  // They are emptied first, so that a run that is stopped leaves no earlier pass.
  absl::Status OpenSummaries(std::string_view text, const absl::StatusOr<CheckFile>& file) {
    absl::Status status;
    const SummaryFile* opened = nullptr;
    for (SummaryFile& summary : summaries_) {
      if (!summary.path) continue;
      absl::Status own = CheckOutputPath(*summary.path, path_, text, file);
      if (opened != nullptr && IsSameFile(*opened->path, *summary.path)) {
        own = Refusal(kInvalidValue, "", "--junit and --markdown name the same file");
      }
      if (own.ok()) {
        summary.stream.open(*summary.path, std::ios::binary);
        if (!summary.stream) own = UnreadableFile("cannot write " + *summary.path);
      }
      if (own.ok()) opened = &summary;
      status.Update(own);
    }
    return status;
  }

  std::vector<CheckResult> RunChecks(const CheckFile& file) const {
    std::vector<CheckResult> results;
    const auto add = [&](CheckResult result) {
      if (!json_) std::cout << ForTerminal(result) << std::flush;
      results.push_back(std::move(result));
    };
    KeptColumns kept(file.checks.size() > 1 ? resources_.max_memory_bytes / 4 : 0);
    for (const CheckFile::Check& check : file.checks) {
      add(CheckResult::Run(file, check, resources_, kept));
    }
    kept.Clear();
    if (file.has_report_checks() || results.empty()) add(CheckResult::RunReport(file, resources_));
    std::cout << (json_ ? AsJson(path_, results) : "\n" + CheckTotals::Of(results).InWords() + "\n")
              << std::flush;
    return results;
  }

  absl::Status WriteSummaries(std::span<const CheckResult> results) {
    absl::Status status;
    for (SummaryFile& summary : summaries_) {
      if (!summary.stream.is_open()) continue;
      summary.stream << summary.write(path_, results);
      summary.stream.close();
      if (!summary.stream) status.Update(UnreadableFile("cannot write " + *summary.path));
    }
    return status;
  }

  std::string path_ = "tablecheck.yaml";
  std::array<SummaryFile, 2> summaries_{{{AsJunit}, {AsMarkdown}}};
  std::optional<std::string> database_;
  bool json_ = false;
  Resources resources_ = UsualResources();
  std::optional<int> max_seconds_;
};

}  // namespace

void AddCheck(CLI::App& app, ExitCode& exit_code) {
  CLI::App& command = *app.add_subcommand("check", "Run the checks that a YAML file lists");
  const auto check = std::make_shared<CheckCommand>(command);
  command.callback([check, &exit_code] { exit_code = check->Run(); });
}

}  // namespace tablecheck::cli
