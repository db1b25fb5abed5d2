#include "server/security/tokens.h"

#include <openssl/evp.h>

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <new>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace vernier::server {
namespace {

constexpr size_t kMinTokenBytes = 16;
constexpr size_t kMaxTokenBytes = 4096;  // gRPC takes 8 KiB of headers.

// Empty if the header is not of the Bearer scheme, whose name has no case.
std::string_view BearerOf(std::string_view header) {
  constexpr absl::string_view kScheme = "Bearer ";
  const absl::string_view text(header.data(), header.size());
  if (!absl::StartsWithIgnoreCase(text, kScheme)) return {};
  const absl::string_view token = absl::StripAsciiWhitespace(text.substr(kScheme.size()));
  return {token.data(), token.size()};
}

}  // namespace

Tokens::Digest Tokens::DigestOf(std::string_view token) {
  // EVP_sha256() would be looked up, under a lock, for every call.
  static const EVP_MD* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  Digest digest;
  if (EVP_Digest(token.data(), token.size(), digest.data(), nullptr, sha256, nullptr) != 1) {
    throw std::bad_alloc();
  }
  return digest;
}

absl::Status Tokens::Replace(Role role, std::string_view file) {
  if (file.empty()) {
    return absl::InvalidArgumentError("it is empty; to list no tokens, write a line with a '#'");
  }
  std::vector<Digest> listed;
  int number = 0;
  for (absl::string_view line : absl::StrSplit(absl::string_view(file.data(), file.size()), '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line.front() == '#') continue;
    if (line.size() < kMinTokenBytes || line.size() > kMaxTokenBytes ||
        !std::ranges::all_of(line, absl::ascii_isgraph)) {
      return absl::InvalidArgumentError(absl::StrCat("line ", number, " is not a token of ",
                                                     kMinTokenBytes, " to ", kMaxTokenBytes,
                                                     " ASCII characters without spaces"));
    }
    listed.push_back(DigestOf({line.data(), line.size()}));
  }

  std::unique_lock lock(mutex_);
  (role == Role::kRead ? listed_readers_ : listed_writers_) = std::move(listed);
  const auto carry = [](const std::vector<Digest>& digests, Grants& from, Grants& to) {
    for (const Digest& digest : digests) {
      to.insert(from.extract(digest));
      to.try_emplace(digest);
    }
  };
  std::array<Grants, 2> lapsed = {std::exchange(readers_, {}), std::exchange(writers_, {})};
  carry(listed_readers_, lapsed[0], readers_);
  carry(listed_writers_, lapsed[0], readers_);
  carry(listed_writers_, lapsed[1], writers_);
  lock.unlock();

  for (Grants& grants : lapsed) {
    for (auto& [digest, revoked] : grants) revoked.request_stop();
  }
  return absl::OkStatus();
}

absl::StatusOr<std::stop_token> Tokens::Check(std::string_view header, Role role) const {
  const std::string_view token = BearerOf(header);
  if (token.empty()) {
    return absl::UnauthenticatedError(
        "The call has no token; send the header \"authorization: Bearer TOKEN\".");
  }
  const Digest digest = DigestOf(token);
  const std::shared_lock lock(mutex_);
  const Grants& grants = role == Role::kRead ? readers_ : writers_;
  if (const auto grant = grants.find(digest); grant != grants.end()) {
    return grant->second.get_token();
  }
  if (readers_.contains(digest)) {
    return absl::PermissionDeniedError("The call's token may only read; use a write token.");
  }
  return absl::UnauthenticatedError("The call's token is not one of this server's.");
}

}  // namespace vernier::server
