// Turns the bytes of a request into a message, within bounds on memory.

#ifndef WHITTLE_SERVER_RPC_REQUEST_PARSER_H_
#define WHITTLE_SERVER_RPC_REQUEST_PARSER_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "google/protobuf/message.h"
#include "grpcpp/support/byte_buffer.h"
#include "grpcpp/support/status.h"

namespace whittle::server {

grpc::Status ToGrpc(const absl::Status& status);

// For the calls that need no token, whose requests are a name at most.
absl::Status ParseSmallRequest(grpc::ByteBuffer& wire,
                               google::protobuf::Message& request);

// Any thread may use it.
class RequestParser {
 public:
  // The part of the server's allowance that one request holds.
  using Share = std::shared_ptr<void>;

  explicit RequestParser(int64_t max_bytes);

  // Empties `wire`, which may be compressed, into `request`. A large request
  // waits until the other large ones leave room, and keeps that room until the
  // result is dropped.
  absl::StatusOr<Share> Parse(grpc::ByteBuffer& wire,
                              google::protobuf::Message& request,
                              absl::Time deadline);

 private:
  int64_t max_bytes_;
  absl::Mutex mutex_;
  int64_t free_weight_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_RPC_REQUEST_PARSER_H_
