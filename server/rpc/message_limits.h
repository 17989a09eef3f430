// Bounds the memory of a message before it is parsed. Its size alone does not:
// two bytes on the wire can be an object of over a hundred.

#ifndef WHITTLE_SERVER_RPC_MESSAGE_LIMITS_H_
#define WHITTLE_SERVER_RPC_MESSAGE_LIMITS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/io/zero_copy_stream.h"

namespace whittle::server {

// Returns a message's weight, to which its memory is proportional: its bytes,
// and a fixed number more for each entry. An entry is an inner message, a
// list's element or an unknown field. Stops as soon as the bytes or the entries
// are more than `max_bytes` allows.
absl::StatusOr<int64_t> WeighMessage(
    google::protobuf::io::ZeroCopyInputStream& stream,
    const google::protobuf::Descriptor& type, int64_t max_bytes);

// The most that WeighMessage returns.
int64_t GreatestWeight(int64_t max_bytes);

absl::Status Malformed(const google::protobuf::Descriptor& type);

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_RPC_MESSAGE_LIMITS_H_
