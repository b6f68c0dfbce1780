#include "core/check/ask/ways_in.h"

#include "absl/strings/str_cat.h"
#include "core/check/ask/check.h"
#include "core/check/summary/listing.h"
#include "core/tables/sequence.h"

namespace tablecheck {
namespace {

// The question's options, but for those that `table` has of its own.
absl::StatusOr<FileOptions> OptionsOf(const google::protobuf::Message& table, FileOptions options,
                                      const RequestPath& path) {
  v1::OwnOptions own;
  CopyAlikeFields(table, own);
  TC_RETURN_IF_ERROR(options.Take(own, path));
  return options;
}

absl::StatusOr<v1::CheckQueryResponse> ReplyTo(const query::Question& question, Inputs& inputs) {
  TC_ASSIGN_OR_RETURN(query::Verdict verdict, Check(question, inputs, Work::resources()));
  return std::move(verdict.reply);
}

}  // namespace

absl::Status query::AddTables(const google::protobuf::RepeatedPtrField<v1::QueryTable>& list,
                              const FileOptions& options, Tables& tables, Inputs& inputs) {
  if (!options.text.encoding.empty()) {
    return Refusal(kInvalidValue, "/question/encoding", "inline text is always UTF-8");
  }
  const RequestPath path = kRequest.Member("tables");
  for (int i = 0; const v1::QueryTable& table : list) {
    TC_ASSIGN_OR_RETURN(const FileOptions own, OptionsOf(table, options, path.Element(i)));
    TC_RETURN_IF_ERROR(inputs.AddInline(table.name(), own, tables,
                                        absl::StrCat("tables/", i++, "/"),
                                        table.has_csv() ? &table.csv() : nullptr));
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> query::ReceiveFile(
    const absl::StatusOr<std::optional<v1::StreamQueryRequest::File>>& start, ByteSource bytes,
    const FileOptions& options, Inputs& inputs) {
  TC_RETURN_IF_ERROR(start.status());
  if (!*start) return false;
  const v1::StreamQueryRequest::File& message = **start;
  TC_ASSIGN_OR_RETURN(const FileOptions own, OptionsOf(message, options, kRequest.Member("file")));
  TC_ASSIGN_OR_RETURN(TableFile file, TableFile::Of(message, own));
  TC_RETURN_IF_ERROR(inputs.Receive(message.claimed() ? kClaim : Use(message.table()),
                                    std::move(file), std::move(bytes)));
  return true;
}

absl::StatusOr<v1::CheckQueryResponse> query::CheckStream(ReadMessage read,
                                                          const Resources& resources) {
  return Work::Run(resources, [&]() -> absl::StatusOr<v1::CheckQueryResponse> {
    Sequence<v1::StreamQueryRequest> sequence(read);
    TC_ASSIGN_OR_RETURN(const v1::QueryQuestion message, sequence.ReadQuestion());
    TC_ASSIGN_OR_RETURN(Question question, Question::Parse(message));
    question.may_use_disk = true;
    Inputs inputs(question.own_options);
    TC_RETURN_IF_ERROR(inputs.Load([&](Inputs& /*inputs*/) -> absl::StatusOr<bool> {
      return ReceiveFile(sequence.NextFile(), sequence.bytes(), question, inputs);
    }));
    return ReplyTo(question, inputs);
  });
}

absl::StatusOr<v1::CheckQueryResponse> query::CheckFiles(const v1::QueryQuestion& question,
                                                         const Files& files,
                                                         const Resources& resources, Views views) {
  return Work::Run(resources, [&]() -> absl::StatusOr<v1::CheckQueryResponse> {
    TC_ASSIGN_OR_RETURN(Question parsed, Question::Parse(question));
    TC_RETURN_IF_ERROR(AddViews(views, parsed));
    parsed.may_use_disk = true;
    Inputs inputs(parsed.own_options);
    TC_RETURN_IF_ERROR(inputs.Load(files, parsed));
    return ReplyTo(parsed, inputs);
  });
}

absl::StatusOr<v1::CheckQueryResponse> query::CheckFilesAndList(const v1::QueryQuestion& question,
                                                                const Files& files,
                                                                const Resources& resources,
                                                                std::ostream& out) {
  return Work::Run(resources, [&]() -> absl::StatusOr<v1::CheckQueryResponse> {
    TC_ASSIGN_OR_RETURN(Question parsed, Question::Parse(question));
    parsed.lists_all = parsed.may_use_disk = true;
    Inputs inputs(parsed.own_options);
    TC_RETURN_IF_ERROR(inputs.Load(files, parsed));
    TC_ASSIGN_OR_RETURN(Verdict verdict, Check(parsed, inputs, Work::resources()));
    TC_RETURN_IF_ERROR(CopyListing(*verdict.listing, out));
    return std::move(verdict.reply);
  });
}

absl::Status CheckQuery(const v1::CheckQueryRequest& request, Tables& tables,
                        v1::CheckQueryResponse& response) {
  TC_ASSIGN_OR_RETURN(const query::Question question, query::Question::Parse(request.question()));
  Inputs inputs(question.own_options);
  TC_RETURN_IF_ERROR(query::AddTables(request.tables(), question, tables, inputs));
  // A message cannot tell a claim of no rows from none at all.
  bool has_rows = false;
  TC_RETURN_IF_ERROR(tables.Scan("claimed_rows", [&](const Record& /*record*/) {
    has_rows = true;
    return absl::OkStatus();
  }));
  if (has_rows || request.has_claimed_csv() ||
      (question.values.empty() && !tables.IsOmitted("claimed_rows"))) {
    TC_RETURN_IF_ERROR(
        inputs.AddInline(kClaim, question, tables, "claimed_",
                         request.has_claimed_csv() ? &request.claimed_csv() : nullptr));
  }
  TC_ASSIGN_OR_RETURN(response, ReplyTo(question, inputs));
  tables.set_rows_scanned(response.rows_read());
  return absl::OkStatus();
}

}  // namespace tablecheck
