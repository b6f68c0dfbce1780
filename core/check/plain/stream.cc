#include "core/base/error.h"
#include "core/check/plain/as_query.h"
#include "core/check/plain/audit.h"
#include "core/check/plain/auditor.h"
#include "core/tables/sequence.h"

namespace tablecheck::audit {

absl::StatusOr<v1::AuditTableResponse> AuditStream(ReadMessage read, const Resources& resources) {
  return Work::Run(resources, [&]() -> absl::StatusOr<v1::AuditTableResponse> {
    using File = v1::StreamAuditRequest::File;
    Sequence<v1::StreamAuditRequest> sequence(read);
    TC_ASSIGN_OR_RETURN(const v1::AuditQuestion message, sequence.ReadQuestion());
    TC_ASSIGN_OR_RETURN(const Question question, Question::Parse(message));
    if (!question.is_plain) {
      query::Inputs inputs;
      TC_RETURN_IF_ERROR(sequence.ForEachFile([&](const File& file, const ByteSource& bytes) {
        return inputs.AddCopy(file.claimed() ? query::kClaim : query::Use(kTableName), file,
                              question, bytes);
      }));
      return AuditAsQuery(question, inputs, resources);
    }
    Arrivals arrivals;
    return Audit(question, resources, Passes::kOne, [&](Auditor& auditor) {
      return sequence.ForEachFile([&](const File& start, const ByteSource& bytes) -> absl::Status {
        TC_ASSIGN_OR_RETURN(TableFile file, TableFile::Of(start, question));
        TC_RETURN_IF_ERROR(arrivals.Lend(bytes, file));
        return auditor.Add(start.claimed() ? Role::kClaimed : Role::kTable, std::move(file));
      });
    });
  });
}

}  // namespace tablecheck::audit
