#include "server/rpc/request_parser.h"

#ifdef __linux__
#include <malloc.h>
#endif

#include <optional>
#include <string>

#include "google/protobuf/io/gzip_stream.h"
#include "grpcpp/support/proto_buffer_reader.h"
#include "server/rpc/message_limits.h"
#include "util/status_macros.h"

namespace whittle::server {
namespace {

namespace io = google::protobuf::io;

constexpr int64_t kSmallRequestBytes = 4096;
// Lighter requests never wait, and the limit on threads bounds their sum.
constexpr int64_t kLightWeight = 128 << 10;
constexpr int64_t kHeavyWeight = 4 << 20;

// A ByteBuffer is a pointer to the C API's buffer, as its header asserts, and
// only that says whether it is compressed.
bool IsCompressed(const grpc::ByteBuffer& wire) {
  const auto* buffer = *reinterpret_cast<grpc_byte_buffer* const*>(&wire);
  return buffer->data.raw.compression != GRPC_COMPRESS_NONE;
}

// A request's plain bytes, a block at a time. gRPC would inflate all of them
// before it looked at their number.
class PlainBytes {
 public:
  explicit PlainBytes(grpc::ByteBuffer& wire) : slices_(&wire) {
    if (IsCompressed(wire)) inflated_.emplace(&slices_);
  }

  io::ZeroCopyInputStream& stream() {
    if (inflated_.has_value()) return *inflated_;
    return slices_;
  }

  bool damaged() const {
    return inflated_.has_value() && inflated_->ZlibErrorMessage() != nullptr;
  }

 private:
  grpc::ProtoBufferReader slices_;
  std::optional<io::GzipInputStream> inflated_;
};

absl::StatusOr<int64_t> Weigh(grpc::ByteBuffer& wire,
                              const google::protobuf::Message& request,
                              int64_t max_bytes) {
  if (!wire.Valid()) {
    return absl::InvalidArgumentError(
        "no request arrived: it was missing, cancelled or too large");
  }
  return WeighMessage(PlainBytes(wire).stream(), *request.GetDescriptor(),
                      max_bytes);
}

absl::Status Decode(grpc::ByteBuffer& wire,
                    google::protobuf::Message& request) {
  PlainBytes plain(wire);
  if (request.ParseFromZeroCopyStream(&plain.stream()) && !plain.damaged())
    return absl::OkStatus();
  return Malformed(*request.GetDescriptor());
}

// Otherwise each of glibc's heaps keeps the memory of its largest request.
void ReturnFreeMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace

grpc::Status ToGrpc(const absl::Status& status) {
  // The message travels in a header, and clients drop large ones.
  constexpr size_t kLongestMessage = 2000;
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(status.message().substr(0, kLongestMessage))};
}

absl::Status ParseSmallRequest(grpc::ByteBuffer& wire,
                               google::protobuf::Message& request) {
  const absl::Status status = Weigh(wire, request, kSmallRequestBytes).status();
  if (absl::IsResourceExhausted(status)) {
    return absl::ResourceExhaustedError(
        "a request to this service may have at most 4 KiB");
  }
  return status.ok() ? Decode(wire, request) : status;
}

RequestParser::RequestParser(int64_t max_bytes)
    : max_bytes_(max_bytes), free_weight_(GreatestWeight(max_bytes)) {}

absl::StatusOr<RequestParser::Share> RequestParser::Parse(
    grpc::ByteBuffer& wire, google::protobuf::Message& request,
    absl::Time deadline) {
  WHITTLE_ASSIGN_OR_RETURN(const int64_t weight,
                           Weigh(wire, request, max_bytes_));
  Share share;
  if (weight > kLightWeight) {
    const auto has_room = [&] {
      mutex_.AssertHeld();
      return free_weight_ >= weight;
    };
    const absl::MutexLock lock(mutex_);
    if (!mutex_.AwaitWithDeadline(absl::Condition(&has_room), deadline)) {
      return absl::DeadlineExceededError(
          "other large requests filled the server's memory until the deadline");
    }
    free_weight_ -= weight;
    share = Share(nullptr, [this, weight](void*) {
      if (weight > kHeavyWeight) ReturnFreeMemory();
      const absl::MutexLock returning(mutex_);
      free_weight_ += weight;
    });
  }
  WHITTLE_RETURN_IF_ERROR(Decode(wire, request));
  wire.Clear();
  return share;
}

}  // namespace whittle::server
