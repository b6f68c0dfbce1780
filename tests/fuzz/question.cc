// Claim and filter text. The first line is a claim or an aggregate, and the rest a filter.
#include "absl/log/check.h"
#include "absl/strings/str_split.h"
#include "core/base/error.h"
#include "core/check/audit/as_query.h"

namespace tablecheck::audit {
namespace {

constexpr std::string_view kTable =
    "k,x,Unit Price,at\n"
    "a,1,2.50,2025-04-12\n"
    "b,,-7,2025-04-12 14:00:00.25+02:00\n"
    ",3,1e20,\n"
    "a,3,,1969-12-31T23:59\n";

absl::StatusOr<v1::AuditTableResponse> Ask(const v1::AuditQuestion& message) {
  TC_ASSIGN_OR_RETURN(const Question question, Question::Parse(message));
  TableFile file{"t.csv", v1::TABLE_FORMAT_CSV, question};
  file.open = [](const ReadContext& context, TableFile::Reader reader) {
    return ReadWith(OpenCsv(BytesOf(kTable), context), reader);
  };
  const Resources resources{.max_memory_bytes = 16 << 20, .max_seconds = 1};
  return Work::Run(resources, [&]() -> absl::StatusOr<v1::AuditTableResponse> {
    Inputs inputs;
    TC_RETURN_IF_ERROR(inputs.Add(kTableName, file));
    if (question.is_grouped()) TC_RETURN_IF_ERROR(inputs.Add(kClaim, file));
    TC_ASSIGN_OR_RETURN(const query::Question lowered, AsQuery(question, inputs));
    TC_ASSIGN_OR_RETURN(const query::Verdict verdict, Check(lowered, inputs, resources));
    return AsAudited(question, verdict);
  });
}

void Fuzz(std::string_view text) {
  const std::pair<std::string, std::string> lines = absl::StrSplit(text, absl::MaxSplits('\n', 1));
  v1::AuditQuestion question;
  if (lines.first.find('=') == std::string::npos) {
    question.add_group_by("k");
    question.add_aggregates(lines.first);
  } else {
    question.add_claims(lines.first);
  }
  if (!lines.second.empty()) question.set_where(lines.second);
  const auto reply = Ask(question);
  CHECK(reply.ok() || !CauseOf(reply.status()).empty()) << reply.status();
  if (!reply.ok() || !question.has_where()) return;
  // No row passes both a filter and its negation.
  question.set_where("(" + lines.second + ") AND NOT (" + lines.second + ")");
  if (const auto neither = Ask(question); neither.ok()) CHECK_EQ(neither->rows_matched(), 0);
}

}  // namespace
}  // namespace tablecheck::audit

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tablecheck::audit::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
