// What every call goes through, on either listener: admission, metrics and the log.
#pragma once

#include <atomic>
#include <chrono>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/tools/tools.h"
#include "server/calls/body.h"
#include "server/calls/call_log.h"
#include "server/calls/credentials.h"
#include "server/calls/metrics.h"
#include "server/calls/options.h"
#include "server/calls/quota.h"
#include "server/calls/supervisor.h"
#include "server/calls/turns.h"
#include "server/calls/workers.h"

namespace tablecheck::server {

enum class Phase : uint8_t {
  kServing,
  kDraining,  // Health says no, but calls are still taken while load balancers notice.
  kClosing,   // Calls in flight finish, and new ones are turned away.
};

// What the listeners share. It must outlive them.
struct Shared {
  Options options;
  Credentials credentials;
  std::atomic<Phase> phase = Phase::kServing;
  Quota calls{static_cast<size_t>(options.max_calls)};
  // SQL can take far longer than a strict tool, so it has workers of its own and leaves some room.
  Quota sql_calls{static_cast<size_t>(options.max_calls - options.max_calls / 4)};
  Quota sql_requests{options.listener_memory_bytes() / 4 * 3};
  // Likewise, requests over kMaxInputBytes leave room for the others. Each waits on a worker for
  // all the memory that its check may take.
  Quota large_requests{options.listener_memory_bytes() / 8 * 5};
  Quota large_checks{options.check_memory_bytes()};
  Turns large_turns;
  Quota streams{static_cast<size_t>(options.max_streams)};
  Quota grpc_requests{options.listener_memory_bytes()};
  Metrics metrics;
  CallLog log;
  Supervisor supervisor{options};
  Workers strict_workers{options.workers(32 << 20), /*gives_way=*/false};
  Workers sql_workers{options.workers(Resources::Inline(0).max_memory_bytes), /*gives_way=*/true};
  Workers large_workers{options.threads, /*gives_way=*/true};
};

// One call, in flight until it is destroyed.
class Call {
 public:
  // `tool` is null for a call that runs none. The caller's request id is used if it is tame.
  Call(Shared& shared, std::string_view transport, const Tool* tool, std::string_view request_id);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  // Whether the server takes this call at all. Ask first.
  absl::Status Admit(std::string_view authorization) const;

  // Whether its request may be over kMaxInputBytes.
  bool may_be_large() const { return tool_ != nullptr && tool_->takes_sql; }
  // Refuses a request of which this much is known, if neither the tool nor this server ever takes
  // it.
  absl::Status CheckSize(size_t bytes, bool is_message) const;
  // For the bytes of a request that have arrived so far.
  absl::Status Hold(size_t bytes);

  // For a request that has arrived: takes its slot, and says who is to check it. That is nobody if
  // the caller should, at once.
  absl::StatusOr<Workers*> TakeSlot(const Body& body);
  // Then runs `check` on its plain bytes, once there is memory for that.
  using Checker = absl::FunctionRef<absl::StatusOr<Outcome>(std::string_view, const Resources&)>;
  absl::StatusOr<Outcome> Check(const Body& body, Checker check);
  // Call it as the work begins. The result adds the means to stop it, and borrows this call.
  absl::StatusOr<Resources> StartWork(Resources resources);
  Supervisor::Entry& entry() { return entry_; }

  // Frees its slot, and counts and logs the call. One that is destroyed without this was cancelled.
  void End(const absl::StatusOr<Outcome>& result);

  const std::string& request_id() const { return request_id_; }

 private:
  size_t MaxBytes(bool is_message) const;

  Shared& shared_;
  std::string_view transport_;
  const Tool* tool_;
  Supervisor::Entry entry_{shared_.supervisor};
  Quota::Share slot_{shared_.calls};
  Quota::Share sql_slot_{shared_.sql_calls};
  Quota::Share sql_memory_{shared_.sql_requests};
  Quota::Share large_memory_{shared_.large_requests};
  std::string request_id_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool ended_ = false;
};

}  // namespace tablecheck::server
