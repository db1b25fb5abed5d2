// Who may call the server.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/options.h"
#include "server/security/secret.h"
#include "server/security/tokens.h"

namespace vernier::server {

// Holds the certificates and the tokens, and keeps them as their files are. Thread-safe.
class Security {
 public:
  // In PEM form.
  struct Certificates {
    std::string chain;
    std::string key;
    std::string client_authorities;
  };

  struct State {
    std::optional<std::chrono::sys_seconds> expiry;  // Of the certificate, if there is one.
    int stale_secrets = 0;                           // Whose latest change was refused.
    int64_t unauthenticated = 0;                     // Calls that Authenticate refused.
  };

  // INVALID_ARGUMENT if a file is unfit, or if `options` would leave `listen` open to a network
  // without TLS or without credentials.
  static absl::StatusOr<std::unique_ptr<Security>> Open(const SecurityOptions& options,
                                                        const std::string& listen);

  bool has_tls() const { return !options_.certificate.empty(); }
  bool has_mutual_tls() const { return !options_.client_authorities.empty(); }
  bool has_tokens() const {
    return !options_.read_tokens.empty() || !options_.write_tokens.empty();
  }

  // The certificates, if they have changed since the last call.
  std::optional<Certificates> TakeNewCertificates();

  // UNAUTHENTICATED unless the value of a call's Tokens::kHeader has one of the tokens.
  absl::Status Authenticate(std::string_view header);
  const Tokens& tokens() const { return tokens_; }

  State state() const;

 private:
  explicit Security(SecurityOptions options);

  absl::Status CheckExposure(const std::string& listen) const;
  absl::Status UseIdentity(const std::string& chain, const std::string& key);
  absl::Status UseAuthorities(const std::string& pem);
  void Watch(const std::stop_token& stop);

  const SecurityOptions options_;
  Tokens tokens_;
  std::atomic<int64_t> unauthenticated_ = 0;
  std::atomic<int> stale_secrets_ = 0;

  mutable std::mutex mutex_;
  Certificates certificates_;
  bool taken_ = false;
  std::optional<std::chrono::sys_seconds> expiry_;

  std::vector<Secret> secrets_;  // Apart, so that a bad file does not hold up the others.
  std::jthread watcher_;
};

}  // namespace vernier::server
