#include "server/grpc_unary_call.h"

#include <grpc/event_engine/event_engine.h>

#include <optional>

#include "core/base/error.h"
#include "server/grpc_call.h"

namespace tablecheck::server {
namespace {

using grpc_event_engine::experimental::EventEngine;

EventEngine& Timers() {
  static const auto& engine =
      *new std::shared_ptr(grpc_event_engine::experimental::GetDefaultEventEngine());
  return *engine;
}

class UnaryReactor final : public grpc::ServerReadReactor<grpc::ByteBuffer> {
 public:
  UnaryReactor(Shared& shared, const UnaryMethod& method, grpc::CallbackServerContext& context,
               grpc::ByteBuffer& response)
      : shared_(shared), method_(method), context_(context), response_(response) {
    call_.emplace(shared, context, method.tool, shared.calls);
    if (const absl::Status admitted = call_->Admit(); !admitted.ok()) {
      End(admitted);
      return;
    }
    // gRPC holds the read back until this constructor returns, so timer_ is set before it ends.
    StartRead(&request_);
    timer_ = Timers().RunAfter(std::chrono::seconds(shared.options.peer_timeout_seconds), [this] {
      End(Refusal(kPeerTooSlow, "", "the request did not arrive in time"));
    });
  }

  void OnReadDone(bool ok) override {
    if (!Timers().Cancel(timer_)) return;  // Then the timer ends the call.
    if (!ok) {
      return End(context_.IsCancelled()
                     ? absl::CancelledError()
                     : Refusal(kMalformedRequest, "", "the call has no request"));
    }
    // Taken only now, so that a slow sender holds no slot.
    if (const absl::Status room = call_->TakeRoom("calls in flight", request_.Length());
        !room.ok()) {
      return End(room);
    }
    if (Workers::IsSmall(request_.Length()) &&
        (method_.tool == nullptr || !method_.tool->takes_sql)) {
      return End(method_.run(request_, response_));
    }
    shared_.workers.Post([this] {
      End(context_.IsCancelled() ? absl::CancelledError() : method_.run(request_, response_));
    });
  }

  void OnDone() override { delete this; }

 private:
  void End(const absl::StatusOr<Outcome>& result) {
    const grpc::Status status = call_->End(result);
    call_.reset();  // The caller's next call must find the slot free.
    Finish(status);
  }

  Shared& shared_;
  const UnaryMethod& method_;
  grpc::CallbackServerContext& context_;
  grpc::ByteBuffer request_;
  grpc::ByteBuffer& response_;
  std::optional<GrpcCall> call_;
  EventEngine::TaskHandle timer_{};
};

}  // namespace

grpc::ServerReadReactor<grpc::ByteBuffer>* StartUnaryCall(Shared& shared, const UnaryMethod& method,
                                                          grpc::CallbackServerContext& context,
                                                          grpc::ByteBuffer& response) {
  return new UnaryReactor(shared, method, context, response);
}

}  // namespace tablecheck::server
