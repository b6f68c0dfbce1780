#include "server/grpc_stream.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "core/audit/audit.h"
#include "core/base/error.h"
#include "core/query/query.h"
#include "server/grpc_call.h"

namespace tablecheck::server {
namespace {

using Clock = std::chrono::steady_clock;

// What each byte earns of the server's patience. So a trickle cannot hold a stream's slot for ever.
constexpr std::chrono::milliseconds kWaitPerByte(1);

template <typename Request, typename Response, auto kCheck>
class StreamReactor final : public grpc::ServerReadReactor<grpc::ByteBuffer> {
 public:
  StreamReactor(Shared& shared, std::string_view tool, grpc::CallbackServerContext& context,
                grpc::ByteBuffer& response)
      : options_(shared.options), context_(context), response_(response) {
    call_.emplace(shared, context, *FindTool(tool), shared.streams);
    absl::Status admitted = call_->Admit();
    if (admitted.ok()) admitted = call_->TakeRoom("streams", 0);
    if (!admitted.ok()) {
      End(admitted);
    } else {
      std::thread([this] { End(Check()); }).detach();
    }
  }

  void OnReadDone(bool ok) override {
    const std::scoped_lock lock(mutex_);
    has_message_ = ok;
    read_done_.notify_one();
  }

  void OnDone() override { delete this; }

 private:
  absl::StatusOr<Outcome> Check() {
    const Resources resources = {
        .max_memory_bytes = options_.stream_memory_bytes(),
        .max_disk_bytes = options_.stream_disk_bytes(),
        .max_seconds = options_.max_seconds,
        .threads = 1,
        .is_cancelled = [this] { return context_.IsCancelled(); },
    };
    Response response;
    TC_ASSIGN_OR_RETURN(*response.mutable_result(),
                        kCheck([this](Request& next) { return Read(next); }, resources));
    SerializeResponse(response, response_);
    return Outcome{response.result().valid(), response.result().rows_read()};
  }

  absl::StatusOr<bool> Read(Request& message) {
    const Clock::time_point deadline = Clock::now() + patience_;
    StartRead(&bytes_);
    std::unique_lock lock(mutex_);
    if (!read_done_.wait_until(lock, deadline, [this] { return has_message_.has_value(); })) {
      return Refusal(kPeerTooSlow, "",
                     "the stream was silent for too long, or slower than 1 kB a second");
    }
    if (context_.IsCancelled()) return absl::CancelledError("the call was cancelled");
    if (std::exchange(has_message_, std::nullopt) != true) return false;
    patience_ = std::min<Clock::duration>(
        max_patience_,
        deadline - Clock::now() + static_cast<int64_t>(bytes_.Length()) * kWaitPerByte);
    TC_RETURN_IF_ERROR(ParseRequest(bytes_, message));
    return true;
  }

  void End(const absl::StatusOr<Outcome>& result) {
    const grpc::Status status = call_->End(result);
    call_.reset();  // The caller's next call must find the slot free.
    Finish(status);
  }

  const Options& options_;
  grpc::CallbackServerContext& context_;
  grpc::ByteBuffer& response_;
  std::optional<GrpcCall> call_;
  const Clock::duration max_patience_ = std::chrono::seconds(options_.idle_timeout_seconds);
  Clock::duration patience_ = max_patience_;
  grpc::ByteBuffer bytes_;
  std::mutex mutex_;
  std::condition_variable read_done_;
  std::optional<bool> has_message_;  // Unset while a read is under way.
};

}  // namespace

grpc::ServerReadReactor<grpc::ByteBuffer>* StartAuditStream(Shared& shared,
                                                            grpc::CallbackServerContext& context,
                                                            grpc::ByteBuffer& response) {
  return new StreamReactor<v1::StreamAuditRequest, v1::StreamAuditResponse, audit::AuditStream>(
      shared, "table-audit", context, response);
}

grpc::ServerReadReactor<grpc::ByteBuffer>* StartQueryStream(Shared& shared,
                                                            grpc::CallbackServerContext& context,
                                                            grpc::ByteBuffer& response) {
  return new StreamReactor<v1::StreamQueryRequest, v1::StreamQueryResponse, query::CheckStream>(
      shared, "table-query-check", context, response);
}

}  // namespace tablecheck::server
