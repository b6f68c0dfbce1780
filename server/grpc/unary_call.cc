#include "server/grpc/unary_call.h"

#include <mutex>

#include "core/base/error.h"
#include "server/grpc/call.h"

namespace tablecheck::server {
namespace {

class UnaryReactor final : public grpc::ServerReadReactor<grpc::ByteBuffer> {
 public:
  UnaryReactor(Shared& shared, const UnaryMethod& method, grpc::CallbackServerContext& context,
               grpc::ByteBuffer& response)
      : method_(method),
        context_(context),
        response_(response),
        call_(shared, context, method.tool) {
    if (const absl::Status admitted = call_.Admit(); !admitted.ok()) {
      End(admitted);
      return;
    }
    // gRPC holds the read back until this constructor returns.
    StartRead(&request_);
    call_.entry().AwaitRequest([this](const absl::Status& reason) { End(reason); });
  }

  void OnReadDone(bool ok) override {
    if (!call_.entry().Arrived()) return;
    has_request_ = true;
    if (!ok) {
      return End(context_.IsCancelled()
                     ? absl::CancelledError()
                     : Refusal(kMalformedRequest, "", "the call has no request"));
    }
    // Taken only now, so that a slow sender holds no slot.
    const absl::StatusOr<Workers*> workers = call_.TakeSlot(request_.Length());
    const absl::Status room = workers.ok() ? call_.TakeMemory(request_.Length()) : workers.status();
    if (!room.ok()) return End(room);
    if (*workers == nullptr) return End(Check());
    const std::scoped_lock lock(mutex_);
    workers_ = *workers;
    ticket_ = workers_->Post([this] { End(Check()); });
  }

  void OnCancel() override {
    call_.entry().Cancel();
    std::unique_lock lock(mutex_);
    if (workers_ == nullptr || !workers_->Withdraw(ticket_)) return;
    lock.unlock();
    End(absl::CancelledError());
  }

  void OnDone() override { delete this; }

 private:
  absl::StatusOr<Outcome> Check() {
    TC_ASSIGN_OR_RETURN(const Resources resources, call_.StartWork(Resources::Inline()));
    return method_.run(request_, response_, resources);
  }

  void End(const absl::StatusOr<Outcome>& result) {
    if (has_request_) request_.Clear();
    Finish(call_.End(result, response_));
  }

  const UnaryMethod& method_;
  grpc::CallbackServerContext& context_;
  grpc::ByteBuffer request_;
  bool has_request_ = false;  // Until then, gRPC may be writing to it.
  grpc::ByteBuffer& response_;
  GrpcCall call_;
  std::mutex mutex_;  // For the rest.
  Workers* workers_ = nullptr;
  Workers::Ticket ticket_ = 0;
};

}  // namespace

grpc::ServerReadReactor<grpc::ByteBuffer>* StartUnaryCall(Shared& shared, const UnaryMethod& method,
                                                          grpc::CallbackServerContext& context,
                                                          grpc::ByteBuffer& response) {
  return new UnaryReactor(shared, method, context, response);
}

}  // namespace tablecheck::server
