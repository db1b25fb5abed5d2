// A client's certificates and token, as their files have them now.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/status.h"
#include "client/options.h"

namespace vernier::internal {

// gRPC's own file watcher is experimental, has changed between releases, and knows no tokens. So
// this reads the files, and gRPC's stable credentials are made from what it finds. Thread-safe.
class Credentials {
 public:
  struct Pem {
    std::string authorities;
    std::string chain;
    std::string key;

    friend bool operator==(const Pem&, const Pem&) = default;
  };

  struct Contents {
    absl::Status status;  // FAILED_PRECONDITION if the files cannot be used. It quotes none.
    Pem pem;
    std::string authorization;  // The header's value, if there is a token.

    friend bool operator==(const Contents&, const Contents&) = default;
  };

  explicit Credentials(SecurityOptions options);

  const SecurityOptions& options() const { return options_; }  // With `tls` set if it is implied.

  // What the files held within the last second. It is the same object until they change. Files
  // that were sound and no longer are, as in the middle of a rotation, count as unchanged.
  std::shared_ptr<const Contents> Current();
  std::shared_ptr<const Contents> Reload();  // The same, as of now.

 private:
  using Clock = std::chrono::steady_clock;

  SecurityOptions options_;
  std::mutex mutex_;  // Guards the rest.
  std::shared_ptr<const Contents> contents_;
  Clock::time_point expiry_;
};

}  // namespace vernier::internal
