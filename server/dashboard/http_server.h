#ifndef WHITTLE_SERVER_DASHBOARD_HTTP_SERVER_H_
#define WHITTLE_SERVER_DASHBOARD_HTTP_SERVER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/common/address.h"

namespace whittle::server {

class Monitor;
class Security;
class Service;

// Offers the dashboard, /metrics and /healthz over HTTP or HTTPS.
class HttpServer {
 public:
  // What these refer to must outlive the server.
  struct Parts {
    Service& service;
    const Security& security;
    Monitor& monitor;
    // Otherwise, where reading needs no token, the Host header must name the
    // loopback address: a web page can point a name of its own at that.
    bool any_host = false;
  };

  // Port 0 is any free one. The error is Unavailable if the port is taken.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(
      const Address& address, const Parts& parts);

  // Waits for the requests under way.
  virtual ~HttpServer() = default;

  virtual int port() const = 0;
  // Takes no more requests. Those under way have until `deadline`.
  virtual void Stop(absl::Time deadline) = 0;
};

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_DASHBOARD_HTTP_SERVER_H_
