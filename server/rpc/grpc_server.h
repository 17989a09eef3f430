#ifndef WHITTLE_SERVER_RPC_GRPC_SERVER_H_
#define WHITTLE_SERVER_RPC_GRPC_SERVER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/common/address.h"

namespace whittle::server {

class Monitor;
class Security;
class Service;
class UploadAnalyzer;

// Offers the service over gRPC, with health checks and reflection.
class GrpcServer {
 public:
  // What these refer to must outlive the server.
  struct Parts {
    Service& service;
    UploadAnalyzer& uploads;
    const Security& security;
    Monitor& monitor;
  };

  // Port 0 is any free one.
  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(
      const Address& address, int max_message_bytes, const Parts& parts);

  virtual ~GrpcServer() = default;

  virtual int port() const = 0;
  virtual void SetHealthy(bool healthy) = 0;
  // Takes no more calls, and waits for those under way until `deadline`.
  virtual void Drain(absl::Time deadline) = 0;
};

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_RPC_GRPC_SERVER_H_
