#include "server/security/security.h"

#include <algorithm>
#include <condition_variable>
#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "server/address.h"
#include "server/out_of_memory.h"
#include "server/security/pem.h"
#include "server/status_macros.h"
#include "spdlog/spdlog.h"

namespace vernier::server {

absl::StatusOr<std::unique_ptr<Security>> Security::Open(const SecurityOptions& options,
                                                         const std::string& listen) {
  if (options.certificate.empty() != options.key.empty()) {
    return absl::InvalidArgumentError("Give --tls-cert and --tls-key together.");
  }
  if (options.certificate.empty() && !options.client_authorities.empty()) {
    return absl::InvalidArgumentError("--tls-client-ca needs --tls-cert and --tls-key.");
  }
  auto security = absl::WrapUnique(new Security(options));
  VERNIER_RETURN_IF_ERROR(security->CheckExposure(listen));
  for (Secret& secret : security->secrets_) VERNIER_RETURN_IF_ERROR(secret.Load());
  if (!security->secrets_.empty()) {
    security->watcher_ =
        std::jthread([self = security.get()](const std::stop_token& stop) { self->Watch(stop); });
  }
  return security;
}

Security::Security(SecurityOptions options) : options_(std::move(options)) {
  const auto add = [this](std::vector<Secret::File> files, Secret::Apply apply) {
    if (!files.front().path.empty()) secrets_.emplace_back(std::move(files), std::move(apply));
  };
  using Texts = Secret::Texts;
  add({{"--tls-cert", options_.certificate}, {"--tls-key", options_.key}},
      [this](const Texts& texts) { return UseIdentity(texts[0], texts[1]); });
  add({{"--tls-client-ca", options_.client_authorities}},
      [this](const Texts& texts) { return UseAuthorities(texts[0]); });
  add({{"--read-tokens", options_.read_tokens}},
      [this](const Texts& texts) { return tokens_.Replace(Role::kRead, texts[0]); });
  add({{"--write-tokens", options_.write_tokens}},
      [this](const Texts& texts) { return tokens_.Replace(Role::kWrite, texts[0]); });
}

absl::Status Security::CheckExposure(const std::string& listen) const {
  const bool has_credentials = has_tokens() || has_mutual_tls();
  if (IsLocal(listen) || (has_tls() && has_credentials)) return absl::OkStatus();
  if (options_.insecure) {
    spdlog::warn("Serving a network without {}", has_credentials ? "TLS" : "credentials");
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat(
      listen,
      " is not a loopback address, so it needs TLS (--tls-cert and --tls-key) and "
      "credentials (--write-tokens, --read-tokens or --tls-client-ca). If something else guards "
      "it, give --insecure."));
}

absl::Status Security::UseIdentity(const std::string& chain, const std::string& key) {
  VERNIER_ASSIGN_OR_RETURN(const std::chrono::sys_seconds expiry, CheckIdentity(chain, key));
  const std::scoped_lock lock(mutex_);
  certificates_ = {chain, key, certificates_.client_authorities};
  expiry_ = expiry;
  taken_ = false;
  return absl::OkStatus();
}

absl::Status Security::UseAuthorities(const std::string& pem) {
  VERNIER_RETURN_IF_ERROR(CheckAuthorities(pem));
  const std::scoped_lock lock(mutex_);
  certificates_.client_authorities = pem;
  taken_ = false;
  return absl::OkStatus();
}

std::optional<Security::Certificates> Security::TakeNewCertificates() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(taken_, true)) return std::nullopt;
  return certificates_;
}

absl::Status Security::Authenticate(std::string_view header) {
  absl::Status status =
      CatchOutOfMemory([&] { return tokens_.Check(header, Role::kRead).status(); });
  if (absl::IsUnauthenticated(status)) ++unauthenticated_;
  return status;
}

Security::State Security::state() const {
  const std::scoped_lock lock(mutex_);
  return {expiry_, stale_secrets_, unauthenticated_};
}

void Security::Watch(const std::stop_token& stop) {
  std::mutex mutex;
  std::condition_variable_any stopping;
  std::unique_lock lock(mutex);
  while (!stopping.wait_for(lock, stop, options_.poll, [&] { return stop.stop_requested(); })) {
    CatchOutOfMemory([&] {
      for (Secret& secret : secrets_) secret.Refresh();
      return absl::OkStatus();
    }).IgnoreError();
    stale_secrets_ = static_cast<int>(std::ranges::count_if(secrets_, &Secret::stale));
  }
}

}  // namespace vernier::server
