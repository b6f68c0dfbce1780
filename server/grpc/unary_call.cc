#include "server/grpc/unary_call.h"

#include <mutex>
#include <optional>

#include "core/base/error.h"
#include "core/wire/split_message.h"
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
    if (const absl::Status admitted = Admit(); !admitted.ok()) {
      End(admitted);
      return;
    }
    // gRPC holds the read back until this constructor returns.
    StartRead(&request_);
    call_.entry().AwaitRequest(call_.may_be_large(),
                               [this](const absl::Status& reason) { End(reason); });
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
    const absl::StatusOr<Workers*> workers = TakeRequest();
    if (!workers.ok()) return End(workers.status());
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
  absl::Status Admit() {
    TC_RETURN_IF_ERROR(call_.Admit());
    if (method_.tool == nullptr) return absl::OkStatus();
    TC_ASSIGN_OR_RETURN(has_gzipped_json_, IsGzipped(*method_.tool, call_.json_encoding()));
    return absl::OkStatus();
  }

  absl::StatusOr<Workers*> TakeRequest() {
    const size_t size = request_.Length();
    TC_RETURN_IF_ERROR(call_.CheckSize(size, /*is_message=*/true));
    TC_RETURN_IF_ERROR(call_.Hold(size));
    TC_RETURN_IF_ERROR(call_.TakeMemory(size));
    body_ = Body::OfMessage(whole_.emplace(request_).bytes());
    request_.Clear();
    if (has_gzipped_json_) {
      TC_ASSIGN_OR_RETURN(
          const std::string_view data,
          JsonDataOf(body_.bytes, *method_.tool->request_prototype->GetDescriptor()));
      body_ = {.bytes = data, .is_compressed = true};
    }
    return call_.TakeSlot(body_);
  }

  absl::StatusOr<Outcome> Check() {
    return call_.Check(body_, [this](std::string_view plain, const Resources& resources) {
      return method_.run({.bytes = plain, .is_message = body_.is_message}, response_, resources);
    });
  }

  void End(const absl::StatusOr<Outcome>& result) {
    if (has_request_) request_.Clear();
    whole_.reset();
    Finish(call_.End(result, response_));
  }

  const UnaryMethod& method_;
  grpc::CallbackServerContext& context_;
  grpc::ByteBuffer request_;
  bool has_request_ = false;  // Until then, gRPC may be writing to it.
  bool has_gzipped_json_ = false;
  std::optional<WholeRequest> whole_;
  Body body_;  // It borrows from that.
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
