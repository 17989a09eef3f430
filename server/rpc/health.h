#ifndef WHITTLE_SERVER_RPC_HEALTH_H_
#define WHITTLE_SERVER_RPC_HEALTH_H_

#include <mutex>
#include <set>

#include "grpcpp/impl/service_type.h"
#include "grpcpp/support/byte_buffer.h"
#include "grpcpp/support/server_callback.h"
#include "proto/grpc_health.pb.h"

namespace whittle::server {

// grpc.health.v1.Health. The library's own would parse a request of any size
// from anybody. No call of this one holds a thread.
class HealthService final : public grpc::Service {
 public:
  HealthService();

  void SetServing(bool serving);

 private:
  using Response = grpc::health::v1::HealthCheckResponse;
  class Watcher;

  grpc::Status Check(const grpc::ByteBuffer& wire, Response& response);

  std::mutex mutex_;
  Response::ServingStatus status_ = Response::SERVING;
  std::set<Watcher*> watchers_;
};

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_RPC_HEALTH_H_
