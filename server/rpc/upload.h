// Receives a binary from a client and analyses it in a child process, where a
// file that crashes the parser, or makes it greedy, harms only that request.

#ifndef WHITTLE_SERVER_RPC_UPLOAD_H_
#define WHITTLE_SERVER_RPC_UPLOAD_H_

#include <cstdint>
#include <functional>
#include <semaphore>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "proto/size_service.pb.h"

namespace whittle::server {

struct UploadLimits {
  int64_t max_bytes = int64_t{512} << 20;
  int64_t memory_bytes = int64_t{2} << 30;
  double seconds = 60;
  // Holds for every request, and for the report of an upload.
  int64_t max_message_bytes = int64_t{128} << 20;
};

// The client's side of one upload.
struct UploadStream {
  using Consumer =
      absl::FunctionRef<absl::Status(const v1::AnalyzeBinaryRequest&)>;

  // Stops at the first error.
  std::function<absl::Status(Consumer)> for_each_piece;
  std::function<bool()> is_cancelled;
};

class UploadAnalyzer {
 public:
  // `child` is a command that calls AnalyzeStandardInput with the same limits.
  UploadAnalyzer(std::vector<std::string> child, const UploadLimits& limits)
      : child_(std::move(child)), limits_(limits) {}

  absl::StatusOr<v1::AnalyzeBinaryResponse> Analyze(const UploadStream& stream);

 private:
  static constexpr int kMaxChildren = 4;

  absl::StatusOr<v1::Report> RunChild(int file, const UploadStream& stream);

  std::vector<std::string> child_;
  UploadLimits limits_;
  std::counting_semaphore<kMaxChildren> free_slots_{kMaxChildren};
};

// The child process's whole life.
[[noreturn]] void AnalyzeStandardInput(const UploadLimits& limits);

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_RPC_UPLOAD_H_
