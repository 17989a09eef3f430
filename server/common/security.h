// Who may call the server, and how their calls are protected.

#ifndef WHITTLE_SERVER_COMMON_SECURITY_H_
#define WHITTLE_SERVER_COMMON_SECURITY_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/common/address.h"

namespace whittle::server {

// Paths, each of which may be empty.
struct SecurityFiles {
  std::string certificate;
  std::string private_key;
  std::string read_tokens;
  std::string write_tokens;
};

// Refuses an address that other machines can reach, unless all the files are
// given.
absl::Status CheckSafeToListen(const Address& address,
                               const SecurityFiles& files);

// Reads one token a line, skipping empty lines and those that start with '#'.
absl::StatusOr<std::vector<std::string>> ReadTokens(const std::string& path);

// Reads a file of certificates in PEM format.
absl::StatusOr<std::string> ReadCertificates(const std::string& path);

enum class Permission { kRead, kWrite };

class Security {
 public:
  static absl::StatusOr<Security> Load(const SecurityFiles& files);

  // `authorization` is that header's value: a bearer token, or, from a browser,
  // HTTP basic credentials whose password is a token. A write token also reads.
  absl::Status Authorize(std::string_view authorization,
                         Permission needed) const;
  bool reading_needs_token() const { return !read_digests_.empty(); }

  bool has_tls() const { return !certificate_.empty(); }
  // In PEM format.
  const std::string& certificate() const { return certificate_; }
  const std::string& private_key() const { return private_key_; }

 private:
  std::string certificate_;
  std::string private_key_;
  // Digests are compared, so that the time taken says nothing of a token.
  std::vector<std::string> read_digests_;
  std::vector<std::string> write_digests_;
};

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_COMMON_SECURITY_H_
