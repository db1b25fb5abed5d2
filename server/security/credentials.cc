// This uses gRPC's C interface. The C++ one can reload certificates only by reading the files
// itself, which takes up a half-written one, and cannot check tokens without TLS.
#include "server/security/credentials.h"

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "grpc/grpc.h"
#include "grpc/grpc_security.h"
#include "grpc/slice.h"
#include "grpcpp/grpcpp.h"

namespace vernier::server {
namespace {

// Owns credentials of the C interface.
class Credentials final : public grpc::ServerCredentials {
#if GRPC_CPP_VERSION_MINOR >= 63
 public:
  explicit Credentials(grpc_server_credentials* core) : ServerCredentials(core) {}
#else
 public:
  explicit Credentials(grpc_server_credentials* core) : core_(core) {}
  ~Credentials() override { grpc_server_credentials_release(core_); }

 private:
  // The core has its processor already.
  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {}
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    return grpc_server_add_http2_port(server, address.c_str(), core_);
  }

  grpc_server_credentials* core_;
#endif
};

std::string_view View(const grpc_slice& slice) {
  return {reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(slice)), GRPC_SLICE_LENGTH(slice)};
}

// Runs before each handshake.
grpc_ssl_certificate_config_reload_status FetchCertificates(
    void* security, grpc_ssl_server_certificate_config** config) {
  const std::optional<Security::Certificates> fresh =
      static_cast<Security*>(security)->TakeNewCertificates();
  if (!fresh) return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
  const grpc_ssl_pem_key_cert_pair identity = {fresh->key.c_str(), fresh->chain.c_str()};
  // gRPC 1.51 asserts that there are authorities, even if it asks no client for a certificate.
  const std::string& authorities =
      fresh->client_authorities.empty() ? fresh->chain : fresh->client_authorities;
  *config = grpc_ssl_server_certificate_config_create(authorities.c_str(), &identity, 1);
  return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
}

void CheckHeaders(void* security, grpc_auth_context* /*connection*/, const grpc_metadata* headers,
                  size_t count, grpc_process_auth_metadata_done_cb done, void* call) {
  std::string_view value;
  for (const grpc_metadata& header : std::span(headers, count)) {
    if (value.empty() && View(header.key) == Tokens::kHeader) value = View(header.value);
  }
  const absl::Status status = static_cast<Security*>(security)->Authenticate(value);
  done(call, nullptr, 0, nullptr, 0, static_cast<grpc_status_code>(status.raw_code()),
       std::string(status.message()).c_str());
}

grpc_server_credentials* MakeTls(Security& security) {
  return grpc_ssl_server_credentials_create_with_options(
      grpc_ssl_server_credentials_create_options_using_config_fetcher(
          security.has_mutual_tls() ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
                                    : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE,
          FetchCertificates, &security));
}

}  // namespace

std::shared_ptr<grpc::ServerCredentials> MakeCredentials(Security& security) {
  grpc_server_credentials* core =
      security.has_tls() ? MakeTls(security) : grpc_insecure_server_credentials_create();
  if (security.has_tokens()) {
    grpc_server_credentials_set_auth_metadata_processor(core, {CheckHeaders, nullptr, &security});
  }
  return std::make_shared<Credentials>(core);
}

}  // namespace vernier::server
