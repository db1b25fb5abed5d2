#include "server/security/secret.h"

#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "server/status_macros.h"
#include "spdlog/spdlog.h"

namespace vernier::server {
namespace {

constexpr uintmax_t kMaxFileBytes = 4 << 20;

absl::StatusOr<std::string> ReadFile(const Secret::File& file) {
  const auto unreadable = [&](const std::string& why) {
    return absl::InvalidArgumentError(
        absl::StrCat("the file of ", file.flag, " cannot be read (", why, ")"));
  };
  std::error_code error;
  // This also refuses a pipe, which could be read only once.
  const uintmax_t size = std::filesystem::file_size(file.path, error);
  if (error == std::errc::not_supported) return unreadable("Not a regular file");
  if (error) return unreadable(error.message());
  if (size > kMaxFileBytes) return unreadable("Larger than 4 MiB");

  std::ifstream stream(file.path, std::ios::binary);
  std::string text(size + 1, '\0');
  stream.read(text.data(), std::ssize(text));
  if (!stream.is_open() || stream.bad()) return unreadable(std::generic_category().message(errno));
  text.resize(stream.gcount());
  return text;
}

}  // namespace

absl::Status Secret::Load() {
  seen_ = Read();
  const absl::Status status = Try();
  if (status.ok()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("Cannot use ", Flags(), ": ", status.message(), "."));
}

void Secret::Refresh() {
  if (absl::StatusOr<Texts> now = Read(); now != seen_) {
    seen_ = std::move(now);
    pending_ = true;
    return;
  }
  if (!std::exchange(pending_, false)) return;
  const absl::Status status = Try();
  stale_ = !status.ok();
  if (stale_) {
    spdlog::error("Keeping the old {}: {}", Flags(), std::string(status.message()));
  } else {
    spdlog::info("Reloaded {}", Flags());
  }
}

absl::StatusOr<Secret::Texts> Secret::Read() const {
  Texts texts;
  for (const File& file : files_) {
    VERNIER_ASSIGN_OR_RETURN(texts.emplace_back(), ReadFile(file));
  }
  return texts;
}

absl::Status Secret::Try() { return seen_.ok() ? apply_(*seen_) : seen_.status(); }

std::string Secret::Flags() const {
  return absl::StrJoin(files_, " and ",
                       [](std::string* out, const File& file) { absl::StrAppend(out, file.flag); });
}

}  // namespace vernier::server
