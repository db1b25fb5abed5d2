#include "tests/end_to_end/certificates.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <atomic>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <utility>

namespace vernier::test {
namespace {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;
using Extensions = std::initializer_list<std::pair<int, const char*>>;

void Require(bool done) {
  if (!done) throw std::runtime_error("OpenSSL could not make a certificate.");
}

Owned<BIO> Reader(const std::string& text) {
  return {BIO_new_mem_buf(text.c_str(), -1), BIO_vfree};
}

template <typename Write>
std::string Written(const Write& write) {
  const Owned<BIO> out(BIO_new(BIO_s_mem()), BIO_vfree);
  Require(write(out.get()) == 1);
  char* text = nullptr;
  const auto size = BIO_get_mem_data(out.get(), &text);
  return {text, text + size};
}

// It signs itself if `issuer` is null.
Identity Make(const Identity* issuer, std::chrono::seconds lifetime, Extensions extensions) {
  static std::atomic<int> serial = 0;
  const int number = ++serial;
  const Owned<EVP_PKEY> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const Owned<X509> made(X509_new(), X509_free);
  Owned<X509> parent(nullptr, X509_free);
  Owned<EVP_PKEY> parent_key(nullptr, EVP_PKEY_free);
  if (issuer != nullptr) {
    parent.reset(PEM_read_bio_X509(Reader(issuer->certificate).get(), nullptr, nullptr, nullptr));
    parent_key.reset(PEM_read_bio_PrivateKey(Reader(issuer->key).get(), nullptr, nullptr, nullptr));
  }
  X509* const signer = parent ? parent.get() : made.get();

  const std::string name = "Test " + std::to_string(number);
  X509_set_version(made.get(), X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(made.get()), number);
  X509_gmtime_adj(X509_getm_notBefore(made.get()), -7 * 86400);
  X509_gmtime_adj(X509_getm_notAfter(made.get()), lifetime.count());
  X509_NAME_add_entry_by_txt(X509_get_subject_name(made.get()), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0);
  X509_set_issuer_name(made.get(), X509_get_subject_name(signer));
  X509_set_pubkey(made.get(), key.get());
  X509V3_CTX context = {};
  X509V3_set_ctx(&context, signer, made.get(), nullptr, nullptr, 0);
  for (const auto& [id, value] : extensions) {
    const Owned<X509_EXTENSION> extension(X509V3_EXT_conf_nid(nullptr, &context, id, value),
                                          X509_EXTENSION_free);
    Require(extension && X509_add_ext(made.get(), extension.get(), -1) == 1);
  }
  Require(X509_sign(made.get(), parent ? parent_key.get() : key.get(), EVP_sha256()) > 0);

  return {Written([&](BIO* out) { return PEM_write_bio_X509(out, made.get()); }),
          Written([&](BIO* out) {
            return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

}  // namespace

Authority::Authority()
    : own_(Make(nullptr, std::chrono::days(30),
                {{NID_basic_constraints, "critical,CA:TRUE"},
                 {NID_key_usage, "critical,keyCertSign"},
                 {NID_subject_key_identifier, "hash"}})) {}

Identity Authority::Issue(const std::string& names, std::chrono::seconds lifetime) const {
  return Make(&own_, lifetime,
              {{NID_subject_alt_name, names.c_str()},
               {NID_ext_key_usage, "serverAuth,clientAuth"},
               {NID_authority_key_identifier, "keyid"}});
}

}  // namespace vernier::test
