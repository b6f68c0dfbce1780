#include "core/audit/as_query.h"
#include "core/audit/audit.h"
#include "core/audit/auditor.h"
#include "core/base/error.h"
#include "core/inputs/sequence.h"

namespace tablecheck::audit {

absl::StatusOr<v1::AuditTableResponse> AuditStream(ReadMessage read, const Resources& resources) {
  using File = v1::StreamAuditRequest::File;
  Sequence<v1::StreamAuditRequest> sequence(read);
  TC_ASSIGN_OR_RETURN(const v1::AuditQuestion message, sequence.ReadQuestion());
  TC_ASSIGN_OR_RETURN(const Question question, Question::Parse(message));
  if (!question.is_plain) {
    query::Inputs inputs(resources);
    TC_RETURN_IF_ERROR(sequence.ForEachFile([&](const File& file, const ByteSource& bytes) {
      return inputs.AddCopy(file.claimed() ? query::kClaim : query::Use(kTableName),
                            {file.name(), file.format(), question}, bytes);
    }));
    return AuditAsQuery(question, inputs, resources);
  }
  return Audit(question, resources, Passes::kOne, [&](Auditor& auditor) {
    return sequence.ForEachFile([&](const File& file, const ByteSource& bytes) {
      return auditor.Read(
          file.claimed() ? Role::kClaimed : Role::kTable, [&](const ReadContext& context) {
            return OpenStream(file.format(), bytes, resources.max_disk_bytes, context);
          });
    });
  });
}

}  // namespace tablecheck::audit
