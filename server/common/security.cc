#include "server/common/security.h"

#include <openssl/sha.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "util/files.h"
#include "util/status_macros.h"

namespace whittle::server {
namespace {

constexpr size_t kShortestToken = 16;

std::string Digest(std::string_view token) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

bool Holds(const std::vector<std::string>& digests, const std::string& digest) {
  return std::find(digests.begin(), digests.end(), digest) != digests.end();
}

absl::StatusOr<std::vector<std::string>> ReadDigests(const std::string& path) {
  if (path.empty()) return std::vector<std::string>();
  WHITTLE_ASSIGN_OR_RETURN(std::vector<std::string> tokens, ReadTokens(path));
  for (std::string& token : tokens) token = Digest(token);
  return tokens;
}

std::string TokenOf(std::string_view authorization) {
  const auto [scheme, value] = std::pair<std::string_view, std::string_view>(
      absl::StrSplit(authorization, ' ', absl::SkipEmpty()));
  if (absl::EqualsIgnoreCase(scheme, "bearer")) return std::string(value);
  std::string user_and_password;
  if (!absl::EqualsIgnoreCase(scheme, "basic") ||
      !absl::Base64Unescape(value, &user_and_password)) {
    return "";
  }
  return user_and_password.substr(user_and_password.find(':') + 1);
}

}  // namespace

absl::Status CheckSafeToListen(const Address& address,
                               const SecurityFiles& files) {
  if (address.IsLoopback() ||
      (!files.certificate.empty() && !files.private_key.empty() &&
       !files.read_tokens.empty() && !files.write_tokens.empty())) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(absl::StrCat(
      address.ToString(),
      " is not a loopback address; give --tls-cert, --tls-key, --read-tokens "
      "and --write-tokens, or --insecure if something else guards it"));
}

absl::StatusOr<std::vector<std::string>> ReadTokens(const std::string& path) {
  WHITTLE_ASSIGN_OR_RETURN(const std::string text, util::ReadTextFile(path));
  std::vector<std::string> tokens;
  int number = 0;
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line.starts_with('#')) continue;
    if (line.size() < kShortestToken ||
        !std::all_of(line.begin(), line.end(), absl::ascii_isgraph)) {
      return absl::InvalidArgumentError(absl::StrCat(
          path, ":", number, ": a token is ", kShortestToken,
          " or more ASCII characters without spaces; make one with: openssl "
          "rand -hex 32"));
    }
    tokens.emplace_back(line);
  }
  if (tokens.empty())
    return absl::InvalidArgumentError(absl::StrCat(path, " holds no token"));
  return tokens;
}

absl::StatusOr<std::string> ReadCertificates(const std::string& path) {
  WHITTLE_ASSIGN_OR_RETURN(std::string text, util::ReadTextFile(path));
  if (absl::StrContains(text, "-----BEGIN CERTIFICATE-----")) return text;
  return absl::InvalidArgumentError(
      absl::StrCat(path, " is not a certificate in PEM format"));
}

absl::StatusOr<Security> Security::Load(const SecurityFiles& files) {
  Security security;
  if (!files.certificate.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(security.certificate_,
                             ReadCertificates(files.certificate));
    WHITTLE_ASSIGN_OR_RETURN(security.private_key_,
                             util::ReadTextFile(files.private_key));
  }
  WHITTLE_ASSIGN_OR_RETURN(security.read_digests_,
                           ReadDigests(files.read_tokens));
  WHITTLE_ASSIGN_OR_RETURN(security.write_digests_,
                           ReadDigests(files.write_tokens));
  for (const std::string& digest : security.read_digests_) {
    if (Holds(security.write_digests_, digest)) {
      return absl::InvalidArgumentError(
          absl::StrCat("a token is in both ", files.read_tokens, " and ",
                       files.write_tokens, ", so its readers could write"));
    }
  }
  return security;
}

absl::Status Security::Authorize(std::string_view authorization,
                                 Permission needed) const {
  const bool writing = needed == Permission::kWrite;
  if (read_digests_.empty() && (!writing || write_digests_.empty()))
    return absl::OkStatus();
  const std::string token = TokenOf(authorization);
  if (token.empty())
    return absl::UnauthenticatedError("the server needs a token");
  const std::string digest = Digest(token);
  if (Holds(write_digests_, digest)) return absl::OkStatus();
  if (!Holds(read_digests_, digest))
    return absl::UnauthenticatedError("the server does not know this token");
  return writing ? absl::PermissionDeniedError(
                       "this token may only read; use a write token")
                 : absl::OkStatus();
}

}  // namespace whittle::server
