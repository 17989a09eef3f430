#ifndef WHITTLE_SERVER_CLIENT_CLIENT_H_
#define WHITTLE_SERVER_CLIENT_CLIENT_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/common/address.h"

namespace google::protobuf {
class MessageLite;
}  // namespace google::protobuf

namespace whittle::server {

struct ClientOptions {
  std::string server{kDefaultAddress};
  // If empty, the token is the variable WHITTLE_TOKEN, if any.
  std::string token_file;
  // Trusted in place of the system's authorities.
  std::string ca_file;
  // Loopback is reached without TLS and anything else with it, unless one of
  // these, or `ca_file`, says otherwise.
  bool tls = false;
  bool insecure = false;
  // For each attempt.
  double timeout_seconds = 120;
  int retries = 6;
};

// Calls whittle.v1.SizeService. While the server or its database is out of
// reach, it says so on stderr and retries with exponential backoff.
class Client {
 public:
  static absl::StatusOr<Client> Create(const ClientOptions& options);

  // `method` is a unary RPC's name, such as "GetReport".
  template <typename Response>
  absl::StatusOr<Response> Call(
      std::string_view method,
      const google::protobuf::MessageLite& request) const {
    Response response;
    absl::Status status = CallWithRetries(method, request, response);
    if (!status.ok()) return status;
    return response;
  }

 private:
  Client() = default;

  absl::Status CallWithRetries(std::string_view method,
                               const google::protobuf::MessageLite& request,
                               google::protobuf::MessageLite& response) const;
  absl::Status CallOnce(std::string_view method,
                        const google::protobuf::MessageLite& request,
                        google::protobuf::MessageLite& response) const;

  ClientOptions options_;
  Address address_;
  bool tls_ = false;
  std::string authorities_;
  std::string token_;
};

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_CLIENT_CLIENT_H_
