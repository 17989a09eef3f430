#include "server/address.h"

#include <arpa/inet.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "re2/re2.h"

namespace whittle::server {

absl::StatusOr<Address> Address::Parse(std::string_view text) {
  static const LazyRE2 kPattern = {
      R"((?:([\w.-]+)|\[([0-9a-fA-F:.]+)\]):(\d{1,5}))"};
  std::string name;
  std::string ipv6;
  int port = 0;
  if (!RE2::FullMatch(text, *kPattern, &name, &ipv6, &port) || port > 65535) {
    return absl::InvalidArgumentError(absl::StrCat(
        "'", text, "' is not HOST:PORT, such as ", kDefaultAddress));
  }
  absl::AsciiStrToLower(&name);
  return Address{name == "localhost" ? "127.0.0.1" : name + ipv6, port};
}

bool Address::IsLoopback() const {
  in_addr v4{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1)
    return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  in6_addr v6{};
  return inet_pton(AF_INET6, host.c_str(), &v6) == 1 &&
         IN6_IS_ADDR_LOOPBACK(&v6);
}

std::string Address::ToString() const {
  return absl::StrContains(host, ':') ? absl::StrCat("[", host, "]:", port)
                                      : absl::StrCat(host, ":", port);
}

}  // namespace whittle::server
