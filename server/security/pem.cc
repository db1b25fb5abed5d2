#include "server/security/pem.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <ctime>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

Owned<BIO> Reader(std::string_view text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_vfree};
}

// Or OpenSSL would ask for one on the terminal.
int NoPassphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

// Clears OpenSSL's errors, which gRPC would otherwise take for its own.
absl::Status Unfit(const std::string& what) {
  ERR_clear_error();
  return absl::InvalidArgumentError(what);
}

absl::StatusOr<std::vector<Owned<X509>>> ReadCertificates(std::string_view pem) {
  const Owned<BIO> reader = Reader(pem);
  std::vector<Owned<X509>> all;
  while (X509* next = PEM_read_bio_X509_AUX(reader.get(), nullptr, NoPassphrase, nullptr)) {
    all.emplace_back(next, X509_free);
  }
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
    return Unfit(absl::StrCat("certificate ", all.size() + 1, " is cut short or damaged"));
  }
  if (all.empty()) return Unfit("there is no certificate in PEM form");
  ERR_clear_error();
  return all;
}

}  // namespace

absl::StatusOr<std::chrono::sys_seconds> CheckIdentity(std::string_view chain,
                                                       std::string_view key) {
  VERNIER_ASSIGN_OR_RETURN(const std::vector<Owned<X509>> certificates, ReadCertificates(chain));
  X509* const own = certificates.front().get();
  const Owned<EVP_PKEY> secret(
      PEM_read_bio_PrivateKey(Reader(key).get(), nullptr, NoPassphrase, nullptr), EVP_PKEY_free);
  if (!secret) return Unfit("there is no whole private key in PEM form, without a passphrase");
  if (X509_check_private_key(own, secret.get()) != 1) {
    return Unfit("the key is not that of the first certificate");
  }

  const Owned<SSL_CTX> trial(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  bool usable = trial && SSL_CTX_use_certificate(trial.get(), own) == 1;
  for (const Owned<X509>& link : certificates) {
    usable = usable && (link.get() == own || SSL_CTX_add1_chain_cert(trial.get(), link.get()) == 1);
  }
  if (!usable) {
    const char* reason = ERR_reason_error_string(ERR_peek_last_error());
    return Unfit(absl::StrCat("TLS cannot use the certificate: ", reason ? reason : "no reason"));
  }

  std::tm end = {};
  if (ASN1_TIME_to_tm(X509_get0_notAfter(own), &end) != 1 || timegm(&end) < std::time(nullptr)) {
    return Unfit("the certificate has expired");
  }
  return std::chrono::sys_seconds(std::chrono::seconds(timegm(&end)));
}

absl::Status CheckAuthorities(std::string_view pem) { return ReadCertificates(pem).status(); }

}  // namespace vernier::server
