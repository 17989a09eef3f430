#ifndef WHITTLE_SERVER_COMMON_ADDRESS_H_
#define WHITTLE_SERVER_COMMON_ADDRESS_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace whittle::server {

inline constexpr std::string_view kDefaultAddress = "127.0.0.1:7470";

struct Address {
  // Reads "HOST:PORT" or "[IPV6]:PORT". "localhost" becomes 127.0.0.1.
  static absl::StatusOr<Address> Parse(std::string_view text);

  // Judged by the text alone: a name could resolve to anything.
  bool IsLoopback() const;
  std::string ToString() const;

  std::string host;
  int port = 0;
};

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_COMMON_ADDRESS_H_
