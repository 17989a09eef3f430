#include "server/common/authorities.h"

#include <openssl/crypto.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "server/common/security.h"

namespace whittle::server {
namespace {

constexpr char kFileVariable[] = "SSL_CERT_FILE";
constexpr char kFoldersVariable[] = "SSL_CERT_DIR";
constexpr char kSystemFolder[] = "/etc/ssl/certs";

std::string Variable(const char* name, const char* if_unset = "") {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : if_unset;
}

const char* SystemFile() {
  // Debian and Alpine, Red Hat, SUSE.
  for (const char* path :
       {"/etc/ssl/certs/ca-certificates.crt",
        "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}) {
    if (access(path, R_OK) == 0) return path;
  }
  return "/etc/ssl/cert.pem";
}

}  // namespace

void UseSystemAuthorities() {
  setenv(kFileVariable, Variable(kFileVariable, SystemFile()).c_str(), 1);
  setenv(kFoldersVariable, Variable(kFoldersVariable, kSystemFolder).c_str(),
         1);
}

void IgnoreBuildersOpenSslConfig() {
  if (Variable("OPENSSL_CONF").empty())
    OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
}

absl::StatusOr<std::string> ReadChosenAuthorities() {
  const bool file_chosen = !Variable(kFileVariable).empty();
  if (!file_chosen && Variable(kFoldersVariable).empty()) return "";
  std::set<std::string> texts;  // A folder has links to its own files.
  const absl::StatusOr<std::string> bundle =
      ReadCertificates(Variable(kFileVariable, SystemFile()));
  if (bundle.ok()) {
    texts.insert(*bundle);
  } else if (file_chosen) {
    return absl::InvalidArgumentError(absl::StrCat(kFileVariable, ": ",
                                                   bundle.status().message(),
                                                   "; correct or unset it"));
  }
  const std::string folders = Variable(kFoldersVariable, kSystemFolder);
  for (const std::string_view folder : absl::StrSplit(folders, ':')) {
    std::error_code error;
    for (const auto& entry :
         std::filesystem::directory_iterator(folder, error)) {
      if (entry.is_regular_file(error))
        texts.insert(ReadCertificates(entry.path()).value_or(""));
    }
  }
  // Never empty, which would stand for gRPC's own choice.
  return absl::StrJoin(texts, "\n") + "\n";
}

}  // namespace whittle::server
