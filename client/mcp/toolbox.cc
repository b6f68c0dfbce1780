#include "client/mcp/toolbox.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "client/mcp/data_files.h"
#include "client/mcp/definitions.h"
#include "core/check/ask/ways_in.h"
#include "core/check/audit/audit.h"
#include "core/describe/describe.h"
#include "core/report/ways_in.h"
#include "core/strict/strict_rows.h"
#include "core/wire/json_members.h"
#include "core/wire/json_request.h"
#include "core/wire/json_writer.h"
#include "core/wire/typed_request.h"

namespace tablecheck::mcp {
namespace {

using Json = nlohmann::ordered_json;

absl::StatusOr<std::vector<Files::Named>> ReadPaths(const JsonMembers& arguments) {
  TC_ASSIGN_OR_RETURN(const std::string_view text, arguments.Require("paths"));
  const Json paths = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!paths.is_array() || !std::ranges::all_of(paths, &Json::is_string)) {
    return Refusal(kWrongType, "/paths", R"(expected an array of strings, like ["orders.csv"])");
  }
  TC_RETURN_IF_ERROR(CheckCount(paths.size(), 1, kMaxPaths, kRequest.Member("paths")));
  std::vector<Files::Named> tables;
  for (const Json& path : paths) tables.push_back({"", path});
  return tables;
}

absl::StatusOr<std::vector<Files::Named>> ReadTables(const JsonMembers& arguments) {
  TC_ASSIGN_OR_RETURN(const std::string_view text, arguments.Require("tables"));
  const Json list = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  const auto is_table = [](const Json& table) {
    return table.is_object() && table.contains("path") && table.size() == 1 + table.count("name") &&
           std::ranges::all_of(table, &Json::is_string);
  };
  if (!list.is_array() || !std::ranges::all_of(list, is_table)) {
    return Refusal(kWrongType, "/tables",
                   R"(expected an array like [{"name": "orders", "path": "orders.csv"}])");
  }
  std::vector<Files::Named> tables;
  for (const Json& table : list) {
    const std::string path = table["path"];
    tables.push_back({table.value("name", Files::Named::Unnamed(path).name), path});
  }
  return tables;
}

absl::Status ReadFiles(const JsonMembers& arguments, Files& files) {
  if (arguments.Find("claimed_path")) {
    if (arguments.Find("claimed_rows")) {
      return Refusal(kInvalidValue, "/claimed_path", "give claimed_rows or claimed_path, not both");
    }
    TC_ASSIGN_OR_RETURN(files.claimed, arguments.RequireString("claimed_path"));
  }
  if (arguments.Find("format")) {
    TC_ASSIGN_OR_RETURN(files.format, arguments.RequireString("format"));
    if (std::ranges::count(FormatNames(), files.format) == 0) {
      return Refusal(kInvalidValue, "/format",
                     "expected one of " + absl::StrJoin(FormatNames(), ", "));
    }
  }
  return absl::OkStatus();
}

// `read_tables` reads the argument called `field`.
template <typename Request>
absl::StatusOr<std::string> CheckPaths(std::string_view text, const Roots& roots,
                                       const Rigor& rigor, const Oversight& oversight,
                                       std::string_view field, auto read_tables, auto check) {
  if (text.size() > kMaxInputBytes) return InputTooLarge();
  TC_ASSIGN_OR_RETURN(const JsonMembers arguments, JsonMembers::Split(text));
  TC_RETURN_IF_ERROR(
      arguments.AllowOnly({field, "question", "format", "claimed_rows", "claimed_path"}));
  Files files{roots.Access()};
  files.on_progress = oversight.on_progress;
  Resources resources = UsualResources();
  resources.interruption = oversight.interruption;
  TC_ASSIGN_OR_RETURN(files.tables, read_tables(arguments));
  if (files.tables.empty()) files.database = roots.database();
  TC_RETURN_IF_ERROR(ReadFiles(arguments, files));
  // The rest is the REST request's, so the same codec reads it.
  TC_ASSIGN_OR_RETURN(const std::string_view question, arguments.Require("question"));
  const std::optional<std::string_view> claimed_rows = arguments.Find("claimed_rows");
  const std::string rest = absl::StrCat(R"({"question":)", question, R"(,"claimed_rows":)",
                                        claimed_rows.value_or("[]"), "}");
  Request request;
  std::string reply;
  TC_RETURN_IF_ERROR(WithJsonRequest(rest, request, [&](Tables& tables) {
    TC_RETURN_IF_ERROR(rigor.Apply(*request.mutable_question()));
    files.LendDialect(*request.mutable_question());
    if (claimed_rows) files.claimed_rows = &tables;
    const auto response = check(request.question(), files, resources);
    if (response.ok()) reply = ToJson(*response);
    return response.status();
  }));
  return reply;
}

// An agent needs only what it must mend, and what its tables were taken for.
void KeepWhatIsAmiss(v1::CheckReportResponse& reply) {
  auto& figures = *reply.mutable_figures();
  const auto passes = [&](const v1::ReportFigure& figure) {
    return figure.status() <= v1::ReportFigure::STATUS_TRACED ||
           (reply.valid() && figure.status() == v1::ReportFigure::STATUS_CONSISTENT);
  };
  figures.erase(std::remove_if(figures.begin(), figures.end(), passes), figures.end());
  for (v1::ReportFigure& figure : figures) figure.clear_block();
  auto& blocks = *reply.mutable_blocks();
  const auto is_own = [](const v1::ReportBlock& block) {
    return block.has_check() && !block.has_refusal();
  };
  blocks.erase(std::remove_if(blocks.begin(), blocks.end(), is_own), blocks.end());
  for (v1::ReportBlock& block : blocks) block.clear_traced();
}

absl::StatusOr<std::string> CheckReportPaths(std::string_view text, const Roots& roots,
                                             const Rigor& rigor, const Oversight& oversight) {
  if (text.size() > kMaxInputBytes) return InputTooLarge();
  TC_ASSIGN_OR_RETURN(const JsonMembers arguments, JsonMembers::Split(text));
  TC_RETURN_IF_ERROR(
      arguments.AllowOnly({"report", "report_path", "tables", "question", "format"}));
  if (arguments.Find("report").has_value() == arguments.Find("report_path").has_value()) {
    return Refusal(kMissingField, "/report", "give either report or report_path");
  }
  Files files{roots.Access()};
  files.on_progress = oversight.on_progress;
  Resources resources = UsualResources();
  resources.interruption = oversight.interruption;
  TC_ASSIGN_OR_RETURN(files.tables, ReadTables(arguments));
  if (files.tables.empty()) files.database = roots.database();
  // With no table, figures that only agree with each other would make it valid.
  if (rigor.is_strict && !files.database) {
    TC_RETURN_IF_ERROR(CheckCount(files.tables.size(), 1, kMaxPaths, kRequest.Member("tables")));
  }
  TC_RETURN_IF_ERROR(ReadFiles(arguments, files));
  if (arguments.Find("report_path")) {
    TC_ASSIGN_OR_RETURN(files.claimed, arguments.RequireString("report_path"));
  }
  const std::string rest =
      absl::StrCat(R"({"report":)", arguments.Find("report").value_or(R"("")"), R"(,"question":)",
                   arguments.Find("question").value_or("{}"), "}");
  v1::CheckReportRequest request;
  TC_RETURN_IF_ERROR(
      WithJsonRequest(rest, request, [](Tables& /*tables*/) { return absl::OkStatus(); }));
  request.mutable_question()->clear_html();
  files.LendDialect(*request.mutable_question());
  TC_RETURN_IF_ERROR(rigor.Apply(*request.mutable_question()));
  TC_ASSIGN_OR_RETURN(v1::CheckReportResponse reply, report::CheckFiles(request, files, resources));
  KeepWhatIsAmiss(reply);
  return ToJson(reply);
}

// The options lie beside the paths, but are read as a question's.
absl::Status OutsideQuestion(const absl::Status& status) {
  const std::string path = PathOf(status);
  return path.starts_with("/question/") ? Within("", status, absl::StripPrefix(path, "/question"))
                                        : status;
}

absl::StatusOr<v1::QueryQuestion> ReadReadingOptions(const JsonMembers& arguments) {
  std::string body = R"({"question":{"sql":"SELECT 1")";
  for (const std::string_view field : ReadingFields()) {
    if (const std::optional<std::string_view> value = arguments.Find(field)) {
      absl::StrAppend(&body, ",\"", field, "\":", *value);
    }
  }
  v1::CheckQueryRequest request;
  TC_RETURN_IF_ERROR(OutsideQuestion(
      WithJsonRequest(body + "}}", request, [](Tables& /*tables*/) { return absl::OkStatus(); })));
  return request.question();
}

absl::StatusOr<std::string> DescribePaths(std::string_view text, const Roots& roots,
                                          const Oversight& oversight) {
  if (text.size() > kMaxInputBytes) return InputTooLarge();
  TC_RETURN_IF_ERROR(CheckJsonSyntax(text));
  TC_ASSIGN_OR_RETURN(const JsonMembers arguments, JsonMembers::Split(text));
  std::vector<std::string_view> fields = ReadingFields();
  fields.insert(fields.begin(), {"paths", "format"});
  TC_RETURN_IF_ERROR(arguments.AllowOnly(fields));
  TC_ASSIGN_OR_RETURN(const v1::QueryQuestion question, ReadReadingOptions(arguments));
  Files files{roots.Access()};
  files.on_progress = oversight.on_progress;
  TC_RETURN_IF_ERROR(ReadFiles(arguments, files));
  Resources resources = UsualResources();
  resources.interruption = oversight.interruption;
  const Json given = Json::parse(arguments.Find("paths").value_or("[]"), nullptr,
                                 /*allow_exceptions=*/false);
  if (given.empty() && !given.is_discarded()) {
    return Work::Run(resources, [&] { return ListDataFiles(roots); });
  }
  TC_ASSIGN_OR_RETURN(const std::vector<Files::Named> named, ReadPaths(arguments));
  TC_RETURN_IF_ERROR(CheckCount(named.size(), 0, kMaxDescribedPaths, kRequest.Member("paths")));
  const auto tables =
      describe::DescribeFiles(given.get<std::vector<std::string>>(), question, files, resources);
  if (!tables.ok()) return OutsideQuestion(tables.status());
  if (tables->size() == 1) TC_RETURN_IF_ERROR(tables->front().error);
  return describe::DescriptionJson(*tables);
}

}  // namespace

bool MayTakeLong(std::string_view id) {
  return id == kQueryId || id == kAuditId || id == kReportId || id == kDescribeId;
}

absl::StatusOr<std::string> CallTool(std::string_view id, std::string_view arguments,
                                     const Roots& roots, const Rigor& rigor,
                                     const Oversight& oversight) {
  if (id == kDescribeId) return DescribePaths(arguments, roots, oversight);
  if (id == kReportId) return CheckReportPaths(arguments, roots, rigor, oversight);
  if (id == kQueryId) {
    return CheckPaths<v1::CheckQueryRequest>(
        arguments, roots, rigor, oversight, "tables", ReadTables,
        [](const auto&... all) { return query::CheckFiles(all...); });
  }
  if (id == kAuditId) {
    return CheckPaths<v1::AuditTableRequest>(arguments, roots, rigor, oversight, "paths", ReadPaths,
                                             audit::AuditFiles);
  }
  TC_ASSIGN_OR_RETURN(const Tool* tool, FindTool(id));
  std::string reply;
  TC_RETURN_IF_ERROR(tool->RunJson(arguments, reply).status());
  return reply;
}

}  // namespace tablecheck::mcp
