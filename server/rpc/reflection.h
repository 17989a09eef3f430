#ifndef WHITTLE_SERVER_RPC_REFLECTION_H_
#define WHITTLE_SERVER_RPC_REFLECTION_H_

#include <memory>
#include <semaphore>

#include "grpcpp/channel.h"
#include "grpcpp/server_builder.h"
#include "grpcpp/support/sync_stream.h"
#include "proto/size_service.grpc.pb.h"
#include "server/rpc/health.h"

namespace whittle::server {

// Server reflection. The library's own would parse a request of any size from
// anybody, so it runs in an inner server without a port, and gets only the
// requests that are small.
class ReflectionService final : public grpc::Service {
 public:
  ReflectionService();

  // Puts it in the place of the library's.
  void AddTo(grpc::ServerBuilder& builder);

 private:
  using Stream = grpc::ServerReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;
  // Each holds one of the threads that callers with a token need too.
  static constexpr int kMaxStreams = 64;

  grpc::Status Relay(const char* method, Stream& stream);

  // The inner server lists these, and never calls them.
  v1::SizeService::Service listed_size_service_;
  HealthService listed_health_;
  std::unique_ptr<grpc::Server> inner_;
  std::shared_ptr<grpc::Channel> channel_;
  std::counting_semaphore<kMaxStreams> free_streams_{kMaxStreams};
};

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_RPC_REFLECTION_H_
