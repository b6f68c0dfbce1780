#include "client/checks/report_command.h"

#include <filesystem>
#include <fstream>
#include <memory>

#include "absl/strings/str_cat.h"
#include "client/checks/output.h"
#include "client/checks/result.h"
#include "client/checks/saved_checks.h"
#include "client/checks/yaml.h"
#include "client/cli/flags.h"
#include "core/base/read_file.h"

namespace tablecheck::cli {
namespace {

class ReportCommand {
 public:
  explicit ReportCommand(CLI::App& command) {
    command
        .add_option("REPORT", flags_.files.claimed,
                    "A workbook, CSV, Markdown or text; - is text on standard input")
        ->type_name("");
    command
        .add_option("--checks", checks_path_, "A check file, with queries for quotes and ranges")
        ->type_name("FILE");
    command.add_option("--html", page_path_, "Write a page that shows each figure")
        ->type_name("FILE");
    command.add_option("--save", save_path_, "Write what was traced as a new check file")
        ->type_name("FILE");
    AddReportFlags(command, flags_);
    command.footer(
        "Exit codes: 0 every figure is accounted for, 1 one is wrong, 2 one is not checked.");
  }

  ExitCode Run() {
    if (const absl::Status status = Prepare(); !status.ok()) {
      return flags_.json ? RefuseInJson(status) : RefuseInWords(RefusalInWords(status));
    }
    return AccountFor(flags_, std::bind_front(&ReportCommand::WriteFiles, this));
  }

 private:
  absl::Status Prepare() {
    Files& files = flags_.files;
    if (checks_path_) {
      TC_ASSIGN_OR_RETURN(const std::string text,
                          ReadFile(*checks_path_, YamlDocument::kMaxBytes + 1));
      TC_ASSIGN_OR_RETURN(const CheckFile file, CheckFile::Parse(*checks_path_, text));
      if (!file.checks.empty()) {
        return RefusalAtLine(
            kMissingField, *checks_path_, file.checks[0].line,
            "this check has no quote or range of the report; `tablecheck check` runs both kinds");
      }
      file.AddReportTo(flags_.question, files);
    }
    if (!files.claimed) return Refusal(kMissingField, "", "name a report; see --help");
    if (files.claimed == "-" && files.format.empty()) files.claimed_own.format = "md";
    files.LendDialect(flags_.question);
    flags_.question.set_html(page_path_.has_value());
    if (save_path_) TC_RETURN_IF_ERROR(CheckCanSave(*save_path_, files));
    return page_path_ ? OpenPage() : absl::OkStatus();
  }

  // It is emptied first, so that a run that is refused leaves no earlier pass.
  absl::Status OpenPage() {
    CheckFile inputs{.database = flags_.files.database,
                     .report = CheckFile::Input{*flags_.files.claimed}};
    for (const Files::Named& table : flags_.files.tables) {
      inputs.tables.push_back({table.name, {{table.path}}});
    }
    TC_RETURN_IF_ERROR(CheckOutputPath(*page_path_, checks_path_.value_or(""), "", inputs));
    if (FormatOfExtension(*page_path_) || (save_path_ && IsSameFile(*save_path_, *page_path_))) {
      return Refusal(kInvalidValue, "", *page_path_ + " is no name for the page; end it in .html");
    }
    page_.open(*page_path_, std::ios::binary);
    return page_ ? absl::OkStatus() : UnreadableFile("cannot write " + *page_path_);
  }

  absl::Status WriteFiles(const v1::CheckReportResponse& reply) {
    if (page_path_) {
      page_ << reply.html();
      page_.close();
      if (!page_) return UnreadableFile("cannot write " + *page_path_);
    }
    return save_path_ ? SaveChecks(*save_path_, flags_.question, flags_.files, reply)
                      : absl::OkStatus();
  }

  ReportFlags flags_;
  std::optional<std::string> checks_path_;
  std::optional<std::string> page_path_;
  std::optional<std::string> save_path_;
  std::ofstream page_;
};

}  // namespace

void AddReport(CLI::App& app, ExitCode& exit_code) {
  CLI::App& command = *app.add_subcommand(
      "report", "Account for every figure of a workbook or an answer, with no SQL");
  const auto report = std::make_shared<ReportCommand>(command);
  command.callback([report, &exit_code] { exit_code = report->Run(); });
}

}  // namespace tablecheck::cli
