#include "server/grpc_service.h"

#include <grpcpp/impl/server_callback_handlers.h>

#include <deque>
#include <functional>
#include <utility>

#include "core/catalog.h"
#include "core/error.h"
#include "core/rpc_names.h"
#include "google/protobuf/json/json.h"
#include "server/grpc_audit_stream.h"
#include "server/grpc_call.h"
#include "tablecheck/v1/audit.pb.h"
#include "tablecheck/v1/discovery.pb.h"

namespace tablecheck::server {
namespace {

namespace pb = google::protobuf;
using Bytes = grpc::ByteBuffer;
using Context = grpc::CallbackServerContext;
using Body = std::function<absl::StatusOr<Outcome>(const Bytes& request, Bytes& response)>;

absl::StatusOr<Outcome> RunTool(const Tool& tool, const Bytes& in, Bytes& out) {
  pb::Arena arena;
  pb::Message& request = *tool.request_prototype->New(&arena);
  pb::Message& response = *tool.response_prototype->New(&arena);
  TC_RETURN_IF_ERROR(ParseRequest(in, request));
  TC_ASSIGN_OR_RETURN(const Outcome outcome, tool.Run(request, response));
  SerializeResponse(response, out);
  return outcome;
}

absl::Status ListTools(const v1::ListToolsRequest& /*request*/, v1::ListToolsResponse& response) {
  return pb::json::JsonStringToMessage(ToolListJson(), &response);
}

absl::Status GetTool(const v1::GetToolRequest& request, v1::GetToolResponse& response) {
  TC_ASSIGN_OR_RETURN(const Tool* tool, FindTool(request.id(), request.version()));
  return pb::json::JsonStringToMessage(ToolJson(*tool), response.mutable_tool());
}

absl::Status GetOpenApi(const v1::GetOpenApiRequest& /*request*/,
                        v1::GetOpenApiResponse& response) {
  response.mutable_json()->set_content_type("application/json");
  response.mutable_json()->set_data(OpenApiJson());
  return absl::OkStatus();
}

// Registers its methods as generated code does, but from a table. gRPC's generic service would hide
// them from reflection.
class Service final : public grpc::Service {
 public:
  explicit Service(Shared& shared) : shared_(shared) {
    for (const Tool& tool : AllTools()) {
      AddUnary(tool.rpc_path, &tool, std::bind_front(RunTool, std::cref(tool)));
    }
    Add(RpcPath(*FindMethodTaking(*v1::StreamAuditRequest::descriptor())),
        grpc::internal::RpcMethod::CLIENT_STREAMING,
        new grpc::internal::CallbackClientStreamingHandler<Bytes, Bytes>(
            [&shared](Context* context, Bytes* out) {
              return StartAuditStream(shared, *context, *out);
            }));
    AddDiscovery(ListTools);
    AddDiscovery(GetTool);
    AddDiscovery(GetOpenApi);
  }

 private:
  void Add(std::string path, grpc::internal::RpcMethod::RpcType type,
           grpc::internal::MethodHandler* handler) {
    const char* name = paths_.emplace_back(std::move(path)).c_str();
    AddMethod(new grpc::internal::RpcServiceMethod(name, type, nullptr));
    MarkMethodRawCallback(static_cast<int>(paths_.size()) - 1, handler);
  }

  void AddUnary(std::string path, const Tool* tool, Body body) {
    Add(std::move(path), grpc::internal::RpcMethod::NORMAL_RPC,
        new grpc::internal::CallbackUnaryHandler<Bytes, Bytes>(
            [this, tool, body = std::move(body)](Context* context, const Bytes* in, Bytes* out) {
              return Handle(*context, tool, body, *in, *out);
            }));
  }

  template <typename Request, typename Response>
  void AddDiscovery(absl::Status (*method)(const Request&, Response&)) {
    AddUnary(RpcPath(*FindMethodTaking(*Request::descriptor())), nullptr,
             [method](const Bytes& in, Bytes& out) -> absl::StatusOr<Outcome> {
               Request request;
               Response response;
               TC_RETURN_IF_ERROR(ParseRequest(in, request));
               TC_RETURN_IF_ERROR(method(request, response));
               SerializeResponse(response, out);
               return Outcome();
             });
  }

  grpc::ServerUnaryReactor* Handle(Context& context, const Tool* tool, const Body& body,
                                   const Bytes& in, Bytes& out) {
    grpc::ServerUnaryReactor* reactor = context.DefaultReactor();
    auto call = std::make_unique<GrpcCall>(shared_, context, tool, shared_.calls);
    if (const absl::Status admitted = call->Admit("calls in flight"); !admitted.ok()) {
      reactor->Finish(call->End(admitted));
      return reactor;
    }
    auto job = [&context, &body, &in, &out, reactor, call = std::move(call)]() mutable {
      const grpc::Status status =
          call->End(context.IsCancelled() ? absl::CancelledError() : body(in, out));
      call.reset();  // The caller's next call must find the slot free.
      reactor->Finish(status);
    };
    if (Workers::IsSmall(in.Length())) {
      job();
    } else {
      shared_.workers.Post(std::move(job));
    }
    return reactor;
  }

  Shared& shared_;
  std::deque<std::string> paths_;  // gRPC keeps pointers to them.
};

}  // namespace

std::unique_ptr<grpc::Service> NewGrpcService(Shared& shared) {
  return std::make_unique<Service>(shared);
}

}  // namespace tablecheck::server
