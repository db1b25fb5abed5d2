// Bearer tokens and what each may do.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <shared_mutex>
#include <stop_token>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace vernier::server {

enum class Role : uint8_t { kRead, kWrite };  // Whoever may write may also read.

// Keeps and compares only SHA-256 digests, so the time of a check says nothing of how much of a
// token was right. No error repeats a token. Thread-safe.
class Tokens {
 public:
  static constexpr char kHeader[] = "authorization";

  // Makes the lines of `file` the tokens that are listed for `role`. Blank lines, and those that
  // start with '#', hold none. INVALID_ARGUMENT, and no change, if a line is unfit or the file is
  // empty, as one is while it is being written.
  absl::Status Replace(Role role, std::string_view file);

  // Judges the value of a call's kHeader, which is empty if it has none. The result is stopped when
  // the token loses `role`. UNAUTHENTICATED or PERMISSION_DENIED.
  absl::StatusOr<std::stop_token> Check(std::string_view header, Role role) const;

 private:
  using Digest = std::array<unsigned char, 32>;
  using Grants = std::map<Digest, std::stop_source>;

  static Digest DigestOf(std::string_view token);

  mutable std::shared_mutex mutex_;
  std::vector<Digest> listed_readers_;
  std::vector<Digest> listed_writers_;
  Grants readers_;  // With the writers.
  Grants writers_;
};

}  // namespace vernier::server
