#include "server/grpc/stream.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/check/ask/ways_in.h"
#include "core/check/audit/audit.h"
#include "core/report/ways_in.h"
#include "server/grpc/call.h"

namespace tablecheck::server {
namespace {

using Clock = std::chrono::steady_clock;

// What each byte earns of the server's patience. So a trickle cannot hold a stream's slot for ever.
constexpr std::chrono::milliseconds kWaitPerByte(1);
constexpr std::chrono::milliseconds kBetweenPolls(25);

template <typename Request, typename Response, auto kCheck>
class StreamReactor final : public grpc::ServerReadReactor<grpc::ByteBuffer> {
 public:
  StreamReactor(Shared& shared, std::string_view tool, grpc::CallbackServerContext& context,
                grpc::ByteBuffer& response)
      : options_(shared.options),
        context_(context),
        response_(response),
        call_(shared, context, *FindTool(tool)),
        slot_(shared.streams) {
    absl::Status admitted = call_.Admit();
    if (admitted.ok() && !slot_.GrowTo(1)) admitted = ServerBusy("streams");
    if (!admitted.ok()) {
      End(admitted);
      return;
    }
    std::thread([this] {
      LowerThreadPriority();
      End(Check());
    }).detach();
  }

  void OnCancel() override { call_.entry().Cancel(); }

  void OnReadDone(bool ok) override {
    const std::scoped_lock lock(mutex_);
    has_message_ = ok;
    read_done_.notify_one();
  }

  void OnDone() override { delete this; }

 private:
  absl::StatusOr<Outcome> Check() {
    const Resources limits = {
        .max_memory_bytes = options_.stream_memory_bytes(),
        .max_disk_bytes = options_.stream_disk_bytes(),
        .max_seconds = options_.max_seconds,
        .max_batch_bytes = options_.batch_bytes(),
    };
    TC_ASSIGN_OR_RETURN(const Resources resources, call_.StartWork(limits));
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
    while (!read_done_.wait_for(lock, kBetweenPolls, [this] { return has_message_.has_value(); })) {
      TC_RETURN_IF_ERROR(call_.entry().Interruption());
      if (Clock::now() < deadline) continue;
      return Refusal(kPeerTooSlow, "",
                     "the stream was silent for too long, or slower than 1 kB a second");
    }
    if (context_.IsCancelled()) return absl::CancelledError("the call was cancelled");
    if (std::exchange(has_message_, std::nullopt) != true) return false;
    patience_ = std::min<Clock::duration>(
        max_patience_,
        deadline - Clock::now() + static_cast<int64_t>(bytes_.Length()) * kWaitPerByte);
    TC_RETURN_IF_ERROR(Parse(message));
    return true;
  }

  absl::Status Parse(Request& message) {
    const auto too_large = [] {
      return Refusal(
          kLimitExceeded, "",
          absl::StrCat("a stream's message may take at most ", kMaxMessageBytes, " bytes"));
    };
    if (bytes_.Length() > kMaxMessageBytes) return too_large();
    const auto interruption = [this] { return call_.entry().Interruption(); };
    const WholeRequest whole(bytes_);
    const Body body = Body::OfMessage(whole.bytes());
    TC_ASSIGN_OR_RETURN(const size_t size, body.Measure(kMaxMessageBytes, interruption));
    if (size > kMaxMessageBytes) return too_large();
    std::string storage;
    TC_ASSIGN_OR_RETURN(const std::string_view plain, body.Plain(size, storage, interruption));
    return ParseRequest(plain, message);
  }

  void End(const absl::StatusOr<Outcome>& result) {
    slot_.Release();  // The caller's next call must find it free.
    Finish(call_.End(result, response_));
  }

  const Options& options_;
  grpc::CallbackServerContext& context_;
  grpc::ByteBuffer& response_;
  GrpcCall call_;
  Quota::Share slot_;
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

grpc::ServerReadReactor<grpc::ByteBuffer>* StartReportStream(Shared& shared,
                                                             grpc::CallbackServerContext& context,
                                                             grpc::ByteBuffer& response) {
  return new StreamReactor<v1::StreamReportRequest, v1::StreamReportResponse, report::CheckStream>(
      shared, "table-report-check", context, response);
}

}  // namespace tablecheck::server
