#include "server/dashboard/tls_context.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include <string>

namespace whittle::server {
namespace {

using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;
using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;

Bio Open(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), text.size()), BIO_free};
}

// Otherwise OpenSSL would ask for one.
int NoPassword(char*, int, int, void*) { return -1; }

bool UseChain(SSL_CTX* context, const std::string& pem) {
  const Bio input = Open(pem);
  const auto next = [&] {
    return Certificate(
        PEM_read_bio_X509_AUX(input.get(), nullptr, NoPassword, nullptr),
        X509_free);
  };
  if (SSL_CTX_use_certificate(context, next().get()) != 1) return false;
  while (const Certificate issuer = next()) {
    if (SSL_CTX_add1_chain_cert(context, issuer.get()) != 1) return false;
  }
  // Any other reason to stop is a damaged certificate.
  return ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
}

bool UseKey(SSL_CTX* context, const std::string& pem) {
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(Open(pem).get(), nullptr, NoPassword, nullptr),
      EVP_PKEY_free);
  return SSL_CTX_use_PrivateKey(context, key.get()) == 1 &&
         SSL_CTX_check_private_key(context) == 1;
}

}  // namespace

absl::StatusOr<TlsContext> NewTlsContext(const Security& security) {
  if (!security.has_tls()) return nullptr;
  TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  const bool usable =
      context != nullptr &&
      SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION) == 1 &&
      UseChain(context.get(), security.certificate()) &&
      UseKey(context.get(), security.private_key());
  ERR_clear_error();
  if (usable) return context;
  return absl::InvalidArgumentError(
      "--tls-cert and --tls-key must be a certificate, followed by its "
      "issuers, and its own private key, in PEM format and without a password");
}

}  // namespace whittle::server
