#include "core/check/plain/auditor.h"

namespace tablecheck::audit {
namespace {

struct Outcome {
  absl::StatusOr<v1::AuditTableResponse> reply;
  bool wants_causes = false;
  bool lacked_memory = false;
};

Outcome RunOnce(const Question& question, const Resources& resources, bool explains, Feed feed) {
  Outcome outcome;
  outcome.reply = Work::Contain([&]() -> absl::StatusOr<v1::AuditTableResponse> {
    Auditor auditor(question, resources, explains);
    TC_RETURN_IF_ERROR(feed(auditor));
    absl::StatusOr<v1::AuditTableResponse> reply = auditor.Finish();
    outcome.wants_causes = auditor.wants_causes();
    outcome.lacked_memory = auditor.lacked_memory();
    return reply;
  });
  if (!outcome.reply.ok()) outcome.lacked_memory = IsForLackOfMemory(outcome.reply.status());
  return outcome;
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
  const bool lacked_memory = IsForLackOfMemory(explained.reply.status());
  if (explained.reply.ok() || (!lacked_memory && Work::Check().ok())) {
    return std::move(explained.reply);
  }
  verdict.reply->add_notes(lacked_memory ? "There was not enough memory to look for causes."
                                         : "There was not enough time to look for causes.");
  return std::move(verdict.reply);
}

}  // namespace tablecheck::audit
