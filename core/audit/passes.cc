#include <new>

#include "core/audit/auditor.h"

namespace tablecheck::audit {
namespace {

struct Outcome {
  absl::StatusOr<v1::AuditTableResponse> reply;
  bool wants_causes = false;
  bool lacked_memory = false;
};

Outcome RunOnce(const Question& question, const Resources& resources, bool explains, Feed feed) {
  try {
    Auditor auditor(question, resources, explains);
    const absl::Status status = feed(auditor);
    Outcome outcome{status.ok() ? auditor.Finish() : status, auditor.wants_causes()};
    outcome.lacked_memory =
        outcome.reply.ok() ? auditor.lacked_memory() : IsForLackOfMemory(outcome.reply.status());
    return outcome;
  } catch (const std::bad_alloc&) {
    return {AllocationFailed(), false, true};
  }
}

// Each thread may hold every group. So that threads change no reply, one thread has the last word
// on memory.
Outcome Run(const Question& question, Resources& resources, bool explains, Feed feed) {
  Outcome outcome = RunOnce(question, resources, explains, feed);
  if (!outcome.lacked_memory || resources.threads == 1) return outcome;
  resources.threads = 1;
  return RunOnce(question, resources, explains, feed);
}

}  // namespace

absl::StatusOr<v1::AuditTableResponse> Audit(const Question& question, const Resources& resources,
                                             Passes passes, Feed feed) {
  Resources used = resources;
  if (passes == Passes::kOne) {
    used.threads = 1;
    return RunOnce(question, used, /*explains=*/true, feed).reply;
  }
  Outcome verdict = Run(question, used, /*explains=*/false, feed);
  if (!verdict.reply.ok() || !verdict.wants_causes) return std::move(verdict.reply);
  Outcome explained = Run(question, used, /*explains=*/true, feed);
  if (!IsForLackOfMemory(explained.reply.status())) return std::move(explained.reply);
  verdict.reply->add_notes("There was not enough memory to look for causes.");
  return std::move(verdict.reply);
}

}  // namespace tablecheck::audit
