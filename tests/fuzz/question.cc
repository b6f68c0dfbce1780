// Claim and filter text. The first line is a claim or an aggregate, and the rest a filter.
#include "absl/log/check.h"
#include "absl/strings/str_split.h"
#include "core/audit/auditor.h"
#include "core/base/error.h"

namespace tablecheck::audit {
namespace {

constexpr std::string_view kTable = "k,x,Unit Price\na,1,2.50\nb,,-7\n,3,1e20\na,3,\n";

absl::StatusOr<v1::AuditTableResponse> Ask(const v1::AuditQuestion& message) {
  TC_ASSIGN_OR_RETURN(Question question, Question::Parse(message));
  const bool is_grouped = question.is_grouped();
  Auditor auditor(std::move(question), {});
  const auto open = [](const ReadContext& context) { return OpenCsv(BytesOf(kTable), context); };
  TC_RETURN_IF_ERROR(auditor.ReadFile(Role::kTable, /*is_csv=*/true, open));
  if (is_grouped) TC_RETURN_IF_ERROR(auditor.ReadFile(Role::kClaimed, /*is_csv=*/true, open));
  return auditor.Finish();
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
