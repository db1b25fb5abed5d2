#include "client/internal/credentials.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/internal/status_macros.h"

namespace vernier::internal {
namespace {

constexpr std::chrono::seconds kLifetime(1);
constexpr size_t kMaxFileBytes = 4 << 20;
constexpr size_t kMaxTokenBytes = 4096;  // gRPC's servers take 8 KiB of headers in all.

// `file` names it in a message.
absl::StatusOr<std::string> ReadFile(const std::string& path, const std::string& file) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> in(std::fopen(path.c_str(), "re"),
                                                           std::fclose);
  std::string text;
  char block[4096];
  while (in && text.size() <= kMaxFileBytes && std::feof(in.get()) == 0 &&
         std::ferror(in.get()) == 0) {
    text.append(block, std::fread(block, 1, sizeof(block), in.get()));
  }
  if (!in || std::ferror(in.get()) != 0) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot read ", file, ": ", std::generic_category().message(errno)));
  }
  if (text.size() > kMaxFileBytes) return absl::FailedPreconditionError(file + " is over 4 MiB");
  return text;
}

// `kind` is how the label of such a block ends.
absl::StatusOr<std::string> ReadPem(const std::string& path, const char* kind) {
  if (path.empty()) return "";
  if (absl::StrContains(path, "-----BEGIN")) {
    return absl::FailedPreconditionError("give the path of a PEM file, and not its contents");
  }
  // An encoded key may have been put for its path.
  const bool secret = absl::StrContains(kind, "KEY");
  VERNIER_ASSIGN_OR_RETURN(std::string text, ReadFile(path, secret ? "the key file" : path));
  const size_t end = text.find("-----END ");
  if (end == std::string::npos ||
      text.find(absl::StrCat(kind, "-----"), end) == std::string::npos) {
    return absl::FailedPreconditionError(absl::StrCat(path, " holds no ", kind, " in PEM form"));
  }
  if (absl::StrContains(text, " ENCRYPTED PRIVATE") || absl::StrContains(text, ",ENCRYPTED")) {
    return absl::FailedPreconditionError(path + " is encrypted: give a key with no passphrase");
  }
  return text;
}

// No message has the path, where a token may have been put by mistake.
absl::StatusOr<std::string> ReadAuthorization(const std::string& path) {
  if (path.empty()) return "";
  VERNIER_ASSIGN_OR_RETURN(const std::string text, ReadFile(path, "the token file"));
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    const absl::string_view token = absl::StripAsciiWhitespace(line);
    if (token.empty() || token.front() == '#') continue;
    // gRPC would log a header that it cannot send.
    if (token.size() > kMaxTokenBytes || !std::ranges::all_of(token, absl::ascii_isgraph)) break;
    return absl::StrCat("Bearer ", token);
  }
  return absl::FailedPreconditionError(
      "the token file must start with a token: up to 4,096 ASCII characters, with no spaces");
}

absl::Status Read(const SecurityOptions& options, Credentials::Contents& out) {
  if (options.cert_file.empty() != options.key_file.empty()) {
    return absl::FailedPreconditionError("mutual TLS needs both a certificate file and a key file");
  }
  VERNIER_ASSIGN_OR_RETURN(out.pem.authorities, ReadPem(options.ca_file, "CERTIFICATE"));
  VERNIER_ASSIGN_OR_RETURN(out.pem.chain, ReadPem(options.cert_file, "CERTIFICATE"));
  VERNIER_ASSIGN_OR_RETURN(out.pem.key, ReadPem(options.key_file, "PRIVATE KEY"));
  VERNIER_ASSIGN_OR_RETURN(out.authorization, ReadAuthorization(options.token_file));
  return absl::OkStatus();
}

}  // namespace

Credentials::Credentials(SecurityOptions options) : options_(std::move(options)) {
  options_.tls |= !options_.ca_file.empty() || !options_.cert_file.empty() ||
                  !options_.key_file.empty() || !options_.server_name.empty();
}

std::shared_ptr<const Credentials::Contents> Credentials::Current() {
  std::unique_lock lock(mutex_);
  if (contents_ && contents_->status.ok() && Clock::now() < expiry_) return contents_;
  lock.unlock();
  return Reload();
}

std::shared_ptr<const Credentials::Contents> Credentials::Reload() {
  const std::scoped_lock lock(mutex_);
  Contents fresh;
  fresh.status = Read(options_, fresh);
  if (!contents_ || (fresh != *contents_ && (fresh.status.ok() || !contents_->status.ok()))) {
    contents_ = std::make_shared<const Contents>(std::move(fresh));
  }
  expiry_ = Clock::now() + kLifetime;
  return contents_;
}

}  // namespace vernier::internal
