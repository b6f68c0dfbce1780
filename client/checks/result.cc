#include "client/checks/result.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "client/cli/advice.h"
#include "client/cli/report.h"
#include "client/cli/terminal.h"
#include "core/base/names.h"
#include "core/check/ask/question.h"
#include "core/check/ask/ways_in.h"
#include "core/report/reply.h"
#include "core/report/ways_in.h"

namespace tablecheck::cli {
namespace {

absl::StatusOr<Files::Own> OwnOf(const CheckFile::Input& input, v1::QueryQuestion question) {
  Files::Own own{input.format};
  if (input.written.empty()) return own;
  for (const auto* field : input.written) {
    v1::QueryQuestion::GetReflection()->ClearField(&question, field);
  }
  question.MergeFrom(input.options);
  const absl::StatusOr<FileOptions> options = FileOptions::Read(question);
  TC_RETURN_IF_ERROR(Within(Printable(ShownPath(input.path)), options.status()));
  own.options = *options;
  own.options->text.shares_header_line = !input.options.has_header_line();
  own.options->text.shares_footer_lines = !input.options.has_footer_lines();
  return own;
}

// Only the tables that the SQL names, so that a missing file refuses no other check.
absl::StatusOr<Files> FilesOf(const CheckFile& file, const CheckFile::Check& check) {
  TC_ASSIGN_OR_RETURN(auto question, query::Question::Parse(check.question));
  TC_RETURN_IF_ERROR(AddViews(file.views(), question));
  Files files{.database = file.database};
  for (const CheckFile::Table& table : file.tables) {
    const auto is_it = [&](const auto& name) {
      return NamesAreAlike(name, table.name) ||
             std::ranges::any_of(table.inputs,
                                 [&](const auto& input) { return IsPathTo(name, input.path); });
    };
    if (std::ranges::none_of(question.table_names, is_it)) {
      files.unread_tables.push_back(table.name);
      continue;
    }
    for (const CheckFile::Input& input : table.inputs) {
      files.tables.push_back({table.name, input.path});
      TC_ASSIGN_OR_RETURN(files.tables.back().own, OwnOf(input, check.question));
    }
  }
  if (check.claimed) {
    files.claimed = check.claimed->path;
    TC_ASSIGN_OR_RETURN(files.claimed_own, OwnOf(*check.claimed, check.question));
  }
  return files;
}

absl::StatusOr<CheckResult> Decide(const CheckFile& file, const CheckFile::Check& check,
                                   const Resources& resources, KeptColumns* kept) {
  TC_ASSIGN_OR_RETURN(Files files, Work::Run(resources, [&] { return FilesOf(file, check); }));
  files.kept = kept;
  ProgressBar bar;
  files.on_progress = [&](std::optional<double> fraction) { bar.Show(fraction); };
  CheckResult result{check.name, check.line,
                     query::CheckFiles(check.question, files, resources, file.views())};
  if (!result.reply.ok()) return result.reply.status();
  if (!result.reply->valid() || !result.reply->warnings().empty()) {
    TC_ASSIGN_OR_RETURN(result.report, Report(check.question, *result.reply));
  }
  return result;
}

absl::StatusOr<CheckResult> DecideReport(const CheckFile& file, const Resources& resources) {
  if (!file.report) {
    return Refusal(kMissingField, "",
                   "a check with a quote or a range needs the file to name its `report`");
  }
  v1::CheckReportRequest request;
  Files files;
  file.AddReportTo(*request.mutable_question(), files);
  files.LendDialect(*request.mutable_question());
  CheckResult result;
  TC_ASSIGN_OR_RETURN(result.account, report::CheckFiles(request, files, resources));
  const v1::CheckReportResponse& account = *result.account;
  if (account.valid() || account.counts().wrong() > 0) {
    v1::CheckQueryResponse& reply = result.reply.emplace();
    reply.set_valid(account.valid());
    reply.set_cells_checked(account.figures_size() - account.counts().unchecked());
    reply.set_discrepancy_count(account.counts().wrong());
  } else {
    result.reply = Refusal(kUndecided, "", report::CountsInWords(account));
  }
  result.report = Report(account);
  return result;
}

CheckResult Timed(const std::string& name, int line,
                  absl::FunctionRef<absl::StatusOr<CheckResult>()> decide) {
  const absl::Time start = absl::Now();
  absl::StatusOr<CheckResult> result = decide();
  if (!result.ok()) result = CheckResult::Refused(name, line, result.status());
  result->name = name;
  result->line = line;
  result->seconds = absl::ToDoubleSeconds(absl::Now() - start);
  return *std::move(result);
}

}  // namespace

CheckResult CheckResult::Run(const CheckFile& file, const CheckFile::Check& check,
                             const Resources& resources, KeptColumns& kept) {
  return Timed(check.name, check.line, [&] {
    Resources rest = resources;
    rest.max_memory_bytes -= kept.max_bytes();
    absl::StatusOr<CheckResult> result = Decide(file, check, rest, &kept);
    if (!OptionsOf(result.status()).starts_with("max_memory")) return result;
    kept.Clear();
    return Decide(file, check, resources, nullptr);
  });
}

CheckResult CheckResult::RunReport(const CheckFile& file, const Resources& resources) {
  return Timed(file.report ? Printable(ShownPath(file.report->path)) : "the report",
               std::max(file.report_line, 1), [&] { return DecideReport(file, resources); });
}

CheckResult CheckResult::Refused(std::string name, int line, const absl::Status& status) {
  const absl::Status reworded = Reworded(status, [&](std::string_view field) {
    const bool is_flag = field == "max_memory" || field == "max_seconds";
    return is_flag ? FlagOf(field)
                   : absl::StrCat(FileOf(status).empty() ? "" : "the file's own ", field);
  });
  return {std::move(name), line, reworded, RefusalInWords(reworded) + "\n"};
}

CheckResult::Outcome CheckResult::outcome() const {
  if (!reply.ok()) return Outcome::kRefused;
  return reply->valid() ? Outcome::kHeld : Outcome::kFailed;
}

std::string RefusalInWords(const absl::Status& status) {
  const std::string path = PathOf(status);
  std::string_view key = path;
  const std::string place = absl::ConsumePrefix(&key, "/question/")
                                ? absl::StrCat(key.substr(0, key.find('/')), ": ")
                                : "";
  const std::string cause = CauseOf(status);
  return Printable(absl::StrCat(place, DetailOf(status), cause.empty() ? "" : " [" + cause + "]"));
}

}  // namespace tablecheck::cli
