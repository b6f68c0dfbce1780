// What every call goes through, on either listener: admission, metrics and the log.
#pragma once

#include <atomic>
#include <chrono>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/tools/tools.h"
#include "server/call_log.h"
#include "server/credentials.h"
#include "server/metrics.h"
#include "server/options.h"
#include "server/quota.h"
#include "server/workers.h"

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
  Quota streams{static_cast<size_t>(options.max_streams)};
  Quota grpc_requests{options.listener_memory_bytes()};
  Metrics metrics;
  CallLog log;
  Workers workers{options.threads};
};

// The refusal for a server that is at its limit of `what`.
absl::Status ServerBusy(std::string_view what);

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

  // Counts and logs the call. One that is destroyed without this was cancelled.
  void End(const absl::StatusOr<Outcome>& result);

  const std::string& request_id() const { return request_id_; }

 private:
  Shared& shared_;
  std::string_view transport_;
  const Tool* tool_;
  std::string request_id_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool ended_ = false;
};

}  // namespace tablecheck::server
