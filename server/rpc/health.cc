#include "server/rpc/health.h"

#include "grpcpp/impl/proto_utils.h"
#include "grpcpp/impl/server_callback_handlers.h"
#include "grpcpp/server_context.h"
#include "server/rpc/request_parser.h"
#include "util/status_macros.h"

namespace whittle::server {
namespace {

// NotFound if the request names another service than the server's.
absl::Status CheckName(const grpc::ByteBuffer& wire) {
  grpc::ByteBuffer copy = wire;  // It shares the bytes.
  grpc::health::v1::HealthCheckRequest request;
  WHITTLE_RETURN_IF_ERROR(ParseSmallRequest(copy, request));
  if (request.service().empty() ||
      request.service() == "whittle.v1.SizeService") {
    return absl::OkStatus();
  }
  return absl::NotFoundError("the server has no such service");
}

}  // namespace

// One call of Watch. The service's mutex guards it.
class HealthService::Watcher final : public grpc::ServerWriteReactor<Response> {
 public:
  Watcher(HealthService& health, const absl::Status& name)
      : health_(health), known_(name.ok()) {
    const std::lock_guard lock(health_.mutex_);
    health_.watchers_.insert(this);
    if (!known_ && !absl::IsNotFound(name)) End(ToGrpc(name));
    SendNews();
  }

  void SendNews() {
    const Response::ServingStatus status =
        known_ ? health_.status_ : Response::SERVICE_UNKNOWN;
    if (writing_ || ended_ || status == sent_.status()) return;
    sent_.set_status(status);
    writing_ = true;
    StartWrite(&sent_);
  }

  void OnWriteDone(bool ok) override {
    const std::lock_guard lock(health_.mutex_);
    writing_ = false;
    if (!ok) End(grpc::Status::CANCELLED);
    SendNews();
  }

  void OnCancel() override {
    const std::lock_guard lock(health_.mutex_);
    End(grpc::Status::CANCELLED);
  }

  void OnDone() override {
    {
      const std::lock_guard lock(health_.mutex_);
      health_.watchers_.erase(this);
    }
    delete this;
  }

 private:
  void End(const grpc::Status& status) {
    if (!std::exchange(ended_, true)) Finish(status);
  }

  HealthService& health_;
  bool known_;
  bool writing_ = false;
  bool ended_ = false;
  Response sent_;
};

HealthService::HealthService() {
  using grpc::internal::RpcMethod;
  using grpc::internal::RpcServiceMethod;
  AddMethod(new RpcServiceMethod("/grpc.health.v1.Health/Check",
                                 RpcMethod::NORMAL_RPC, nullptr));
  MarkMethodCallback(
      0, new grpc::internal::CallbackUnaryHandler<grpc::ByteBuffer, Response>(
             [this](grpc::CallbackServerContext* context,
                    const grpc::ByteBuffer* wire, Response* response) {
               grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
               reactor->Finish(Check(*wire, *response));
               return reactor;
             }));
  AddMethod(new RpcServiceMethod("/grpc.health.v1.Health/Watch",
                                 RpcMethod::SERVER_STREAMING, nullptr));
  MarkMethodCallback(
      1,
      new grpc::internal::CallbackServerStreamingHandler<grpc::ByteBuffer,
                                                         Response>(
          [this](grpc::CallbackServerContext*, const grpc::ByteBuffer* wire) {
            return new Watcher(*this, CheckName(*wire));
          }));
}

void HealthService::SetServing(bool serving) {
  const std::lock_guard lock(mutex_);
  status_ = serving ? Response::SERVING : Response::NOT_SERVING;
  for (Watcher* watcher : watchers_) watcher->SendNews();
}

grpc::Status HealthService::Check(const grpc::ByteBuffer& wire,
                                  Response& response) {
  const absl::Status name = CheckName(wire);
  const std::lock_guard lock(mutex_);
  response.set_status(status_);
  return ToGrpc(name);
}

}  // namespace whittle::server
