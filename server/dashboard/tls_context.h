#ifndef WHITTLE_SERVER_DASHBOARD_TLS_CONTEXT_H_
#define WHITTLE_SERVER_DASHBOARD_TLS_CONTEXT_H_

#include <openssl/ssl.h>

#include <memory>

#include "absl/status/statusor.h"
#include "server/common/security.h"

namespace whittle::server {

using TlsContext = std::shared_ptr<SSL_CTX>;

// For a server that presents the whole chain of certificates. Null without TLS.
absl::StatusOr<TlsContext> NewTlsContext(const Security& security);

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_DASHBOARD_TLS_CONTEXT_H_
