// The certificate authorities of the machine that Whittle runs on. The OpenSSL
// of a release knows only a folder of the machine that built it.

#ifndef WHITTLE_SERVER_COMMON_AUTHORITIES_H_
#define WHITTLE_SERVER_COMMON_AUTHORITIES_H_

#include <string>

#include "absl/status/statusor.h"

namespace whittle::server {

// Points OpenSSL, and so libpq, at the system's authorities, unless
// SSL_CERT_FILE or SSL_CERT_DIR names others. Call it before any other thread
// starts.
void UseSystemAuthorities();

// Whoever could make the builder's folder on this machine could otherwise
// configure OpenSSL. Call it before OpenSSL is used.
void IgnoreBuildersOpenSslConfig();

// The same authorities in PEM format, for gRPC, which ignores SSL_CERT_FILE and
// SSL_CERT_DIR. Empty if neither is set, since gRPC finds the system's itself.
absl::StatusOr<std::string> ReadChosenAuthorities();

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_COMMON_AUTHORITIES_H_
