#include "core/report/ways_in.h"

#include "absl/strings/str_cat.h"
#include "core/check/ask/ways_in.h"
#include "core/report/account/written_checks.h"
#include "core/report/arithmetic/arithmetic.h"
#include "core/report/page/page.h"
#include "core/report/reply.h"
#include "core/report/trace/tracer.h"
#include "core/tables/database_table.h"
#include "core/tables/sequence.h"

namespace tablecheck {
namespace report {
namespace {

constexpr size_t kMaxChecks = 1'000;
constexpr size_t kMaxViews = 256;
constexpr size_t kMaxIgnored = 256;

struct Asked {
  // It borrows the message.
  static absl::StatusOr<Asked> Parse(const v1::ReportQuestion& message) {
    TC_RETURN_IF_ERROR(CheckQuestion(message, kMaxInputBytes));
    TC_RETURN_IF_ERROR(
        CheckCount(message.checks_size(), 0, kMaxChecks, kQuestion.Member("checks")));
    TC_RETURN_IF_ERROR(CheckCount(message.views_size(), 0, kMaxViews, kQuestion.Member("views")));
    TC_RETURN_IF_ERROR(
        CheckCount(message.ignore_size(), 0, kMaxIgnored, kQuestion.Member("ignore")));
    const RequestPath checks = kQuestion.Member("checks");
    for (size_t i = 0; const v1::ReportCheck& check : message.checks()) {
      const RequestPath path = checks.Element(i++);
      TC_RETURN_IF_ERROR(CheckIsUtf8(check, path));
      if (check.has_quote() == check.has_range()) {
        return Refusal(check.has_quote() ? kInvalidValue : kMissingField, path.ToPointer(),
                       "a check needs either a quote or a range");
      }
    }
    Asked asked{message};
    CopyAlikeFields(message, asked.shared);
    asked.shared.clear_ignore();
    *asked.shared.mutable_for_file() = message.for_file();
    TC_ASSIGN_OR_RETURN(asked.options, Options::Read(asked.shared));
    return asked;
  }

  const v1::ReportQuestion& message;
  v1::QueryQuestion shared;  // What each check's question starts from.
  Options options;
};

absl::StatusOr<v1::CheckReportResponse> AccountFor(const Asked& asked, Inputs& inputs) {
  TC_RETURN_IF_ERROR(inputs.Drain());
  const InputFiles& files = inputs.files();
  if (files.claim.size() != 1) {
    return Refusal(files.claim.empty() ? kMissingField : kInvalidValue, "",
                   "give one file as the report");
  }
  for (const auto& [name, parts] : files.tables) {
    for (const TableFile& part : parts) {
      if (part.database_table) part.database_table->NameAllColumns();
    }
  }
  Notes notes;
  TC_ASSIGN_OR_RETURN(Document document, Document::Read(files.claim[0], files, notes));
  absl::StatusOr<Report> report = Work::Contain([&] { return Report::Of(std::move(document)); });
  TC_RETURN_IF_ERROR(files.claim[0].Placed(report.status()));
  Account account(*report);
  account.notes.Merge(notes);
  const auto& views = asked.message.views();
  const Judge judge(*report, asked.shared, {views.data(), static_cast<size_t>(views.size())},
                    files);
  TC_RETURN_IF_ERROR(RunWrittenChecks(asked.message, judge, account));
  Arithmetic arithmetic(*report);
  TC_RETURN_IF_ERROR(Trace(files, judge.ForOwnQueries(), arithmetic.DerivedFigures(), account));
  std::move(arithmetic).Settle(account);
  const std::vector<FigureId> listed = ListedFigures(*report);
  v1::CheckReportResponse reply = ReplyOf(account, listed, !files.tables.empty());
  if (asked.message.html()) reply.set_html(PageOf(*report, listed, reply));
  // Out of time, some figures may not have had their turn.
  TC_RETURN_IF_ERROR(Work::Check());
  return reply;
}

absl::Status AddText(const v1::CheckReportRequest& request, const FileOptions& options,
                     Inputs& inputs) {
  TableFile file{.format = request.has_format() ? request.format() : v1::TABLE_FORMAT_MARKDOWN,
                 .options = options,
                 .pointer = "/report"};
  if (file.format != v1::TABLE_FORMAT_MARKDOWN && file.format != v1::TABLE_FORMAT_CSV) {
    return Refusal(kInvalidValue, "/format",
                   "expected markdown or csv; StreamReport takes a workbook");
  }
  file.options.text.encoding.clear();
  file.open_bytes = [&request] { return BytesOf(request.report()); };
  return inputs.Add(kClaim, std::move(file));
}

}  // namespace

absl::StatusOr<v1::CheckReportResponse> CheckStream(ReadMessage read, const Resources& resources) {
  return Work::Run(resources, [&]() -> absl::StatusOr<v1::CheckReportResponse> {
    Sequence<v1::StreamReportRequest> sequence(read);
    TC_ASSIGN_OR_RETURN(const v1::ReportQuestion message, sequence.ReadQuestion());
    TC_ASSIGN_OR_RETURN(const Asked asked, Asked::Parse(message));
    Inputs inputs(asked.options.own_options);
    TC_RETURN_IF_ERROR(inputs.Load([&](Inputs& /*inputs*/) {
      return query::ReceiveFile(sequence.NextFile(), sequence.bytes(), asked.options, inputs);
    }));
    return AccountFor(asked, inputs);
  });
}

absl::StatusOr<v1::CheckReportResponse> CheckFiles(const v1::CheckReportRequest& request,
                                                   const Files& files, const Resources& resources) {
  return Work::Run(resources, [&]() -> absl::StatusOr<v1::CheckReportResponse> {
    TC_ASSIGN_OR_RETURN(const Asked asked, Asked::Parse(request.question()));
    Inputs inputs(asked.options.own_options);
    if (!files.claimed) TC_RETURN_IF_ERROR(AddText(request, asked.options, inputs));
    TC_RETURN_IF_ERROR(inputs.Load(files, asked.options));
    return AccountFor(asked, inputs);
  });
}

}  // namespace report

absl::Status CheckReport(const v1::CheckReportRequest& request, Tables& tables,
                         v1::CheckReportResponse& response) {
  TC_ASSIGN_OR_RETURN(const report::Asked asked, report::Asked::Parse(request.question()));
  Inputs inputs(asked.options.own_options);
  TC_RETURN_IF_ERROR(query::AddTables(request.tables(), asked.options, tables, inputs));
  TC_RETURN_IF_ERROR(report::AddText(request, asked.options, inputs));
  TC_ASSIGN_OR_RETURN(response, report::AccountFor(asked, inputs));
  tables.set_rows_scanned(response.rows_read());
  return absl::OkStatus();
}

}  // namespace tablecheck
