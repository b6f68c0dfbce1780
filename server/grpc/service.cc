#include "server/grpc/service.h"

#include <grpcpp/impl/server_callback_handlers.h>

#include <deque>
#include <functional>
#include <utility>

#include "core/base/error.h"
#include "core/tables/file_names.h"
#include "core/tools/catalog.h"
#include "core/wire/rpc_names.h"
#include "google/protobuf/json/json.h"
#include "server/grpc/call.h"
#include "server/grpc/stream.h"
#include "server/grpc/unary_call.h"
#include "tablecheck/v1/audit.pb.h"
#include "tablecheck/v1/discovery.pb.h"
#include "tablecheck/v1/report.pb.h"

namespace tablecheck::server {
namespace {

namespace pb = google::protobuf;
using Bytes = grpc::ByteBuffer;
using Context = grpc::CallbackServerContext;

absl::StatusOr<Outcome> RunTool(const Tool& tool, const Body& in, Bytes& out,
                                const Resources& resources) {
  pb::Arena arena;
  pb::Message& response = *tool.response_prototype->New(&arena);
  TC_ASSIGN_OR_RETURN(const Outcome outcome, in.is_message
                                                 ? tool.RunMessage(in.bytes, response, resources)
                                                 : tool.RunJson(in.bytes, response, resources));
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
      AddUnary(tool.rpc_path, {&tool, std::bind_front(RunTool, std::cref(tool))});
    }
    Add(RpcPath(*FindMethodTaking(*v1::StreamAuditRequest::descriptor())),
        [&shared](Context* context, Bytes* out) {
          return StartAuditStream(shared, *context, *out);
        });
    Add(RpcPath(*FindMethodTaking(*v1::StreamQueryRequest::descriptor())),
        [&shared](Context* context, Bytes* out) {
          return StartQueryStream(shared, *context, *out);
        });
    Add(RpcPath(*FindMethodTaking(*v1::StreamReportRequest::descriptor())),
        [&shared](Context* context, Bytes* out) {
          return StartReportStream(shared, *context, *out);
        });
    AddDiscovery(ChooseFiles);
    AddDiscovery(ListTools);
    AddDiscovery(GetTool);
    AddDiscovery(GetOpenApi);
  }

 private:
  void Add(std::string path,
           std::function<grpc::ServerReadReactor<Bytes>*(Context*, Bytes*)> start) {
    const char* name = paths_.emplace_back(std::move(path)).c_str();
    AddMethod(new grpc::internal::RpcServiceMethod(
        name, grpc::internal::RpcMethod::CLIENT_STREAMING, nullptr));
    MarkMethodRawCallback(
        static_cast<int>(paths_.size()) - 1,
        new grpc::internal::CallbackClientStreamingHandler<Bytes, Bytes>(std::move(start)));
  }

  void AddUnary(std::string path, UnaryMethod method) {
    Add(std::move(path), [this, method = std::move(method)](Context* context, Bytes* out) {
      return StartUnaryCall(shared_, method, *context, *out);
    });
  }

  template <typename Request, typename Response>
  void AddDiscovery(absl::Status (*method)(const Request&, Response&)) {
    const auto run = [method](const Body& in, Bytes& out,
                              const Resources&) -> absl::StatusOr<Outcome> {
      Request request;
      Response response;
      TC_RETURN_IF_ERROR(ParseRequest(in.bytes, request));
      TC_RETURN_IF_ERROR(method(request, response));
      SerializeResponse(response, out);
      return Outcome();
    };
    AddUnary(RpcPath(*FindMethodTaking(*Request::descriptor())), {nullptr, run});
  }

  Shared& shared_;
  std::deque<std::string> paths_;  // gRPC keeps pointers to them.
};

}  // namespace

std::unique_ptr<grpc::Service> NewGrpcService(Shared& shared) {
  return std::make_unique<Service>(shared);
}

}  // namespace tablecheck::server
