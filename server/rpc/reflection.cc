#include "server/rpc/reflection.h"

#include <vector>

#include "absl/cleanup/cleanup.h"
#include "google/protobuf/empty.pb.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/impl/client_unary_call.h"
#include "grpcpp/support/method_handler.h"
#include "server/rpc/request_parser.h"

namespace whittle::server {
namespace {

constexpr const char* kMethods[] = {
    "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
    "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
};

class WithoutLibraryReflection final : public grpc::ServerBuilderOption {
 public:
  void UpdateArguments(grpc::ChannelArguments*) override {}
  void UpdatePlugins(std::vector<std::unique_ptr<grpc::ServerBuilderPlugin>>*
                         plugins) override {
    std::erase_if(*plugins, [](const auto& plugin) {
      return plugin->name() ==
             grpc::reflection::ProtoServerReflectionPlugin().name();
    });
  }
};

}  // namespace

ReflectionService::ReflectionService() {
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  inner_ = grpc::ServerBuilder()
               .RegisterService(&listed_size_service_)
               .RegisterService(&listed_health_)
               .BuildAndStart();
  channel_ = inner_->InProcessChannel({});
  for (const char* method : kMethods) {
    AddMethod(new grpc::internal::RpcServiceMethod(
        method, grpc::internal::RpcMethod::BIDI_STREAMING,
        new grpc::internal::TemplatedBidiStreamingHandler<Stream, false>(
            [this, method](grpc::ServerContext*, Stream* stream) {
              return Relay(method, *stream);
            })));
  }
}

void ReflectionService::AddTo(grpc::ServerBuilder& builder) {
  builder.SetOption(std::make_unique<WithoutLibraryReflection>());
  builder.RegisterService(this);
}

// No answer depends on an earlier request, so each is a call of its own.
grpc::Status ReflectionService::Relay(const char* method, Stream& stream) {
  if (!free_streams_.try_acquire())
    return {grpc::UNAVAILABLE, "too many reflection streams are open"};
  const absl::Cleanup release = [this] { free_streams_.release(); };
  for (grpc::ByteBuffer wire; stream.Read(&wire);) {
    google::protobuf::Empty request;  // It keeps the fields, as unknown ones.
    if (const absl::Status parsed = ParseSmallRequest(wire, request);
        !parsed.ok()) {
      return ToGrpc(parsed);
    }
    grpc::ClientContext context;
    grpc::ByteBuffer answer;
    grpc::Status status = grpc::internal::BlockingUnaryCall(
        channel_.get(), {method, grpc::internal::RpcMethod::NORMAL_RPC},
        &context, request, &answer);
    if (!status.ok() || !stream.Write(answer)) return status;
  }
  return grpc::Status::OK;
}

}  // namespace whittle::server
