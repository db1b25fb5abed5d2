#include "client/io/source.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <utility>

#include "absl/status/status.h"
#include "client/internal/status_macros.h"

namespace vernier::io {
namespace {

constexpr int64_t kLeastRead = 16 << 10;
constexpr int64_t kPipeSize = 64 << 10;
constexpr int64_t kStep = 1 << 20;

}  // namespace

absl::StatusOr<std::unique_ptr<Source>> Source::Open(const std::string& path) {
  const int file = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                               : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return absl::ErrnoToStatus(errno, "cannot open it");
  return std::make_unique<Source>(file);
}

absl::StatusOr<std::unique_ptr<Source>> Source::Temporary() {
  std::error_code error;
  std::string path = std::filesystem::temp_directory_path(error) / "vernier-XXXXXX";
  const int file = error ? -1 : mkostemp(path.data(), O_CLOEXEC);
  if (file < 0) {
    return absl::ErrnoToStatus(error ? error.value() : errno, "cannot make a file in $TMPDIR");
  }
  unlink(path.c_str());
  auto source = std::make_unique<Source>(file);
  source->size_ = 0;
  return source;
}

Source::Source(int descriptor) : descriptor_(descriptor) {
  struct stat info = {};
  if (fstat(descriptor, &info) != 0 || !S_ISREG(info.st_mode) || info.st_size == 0) return;
  origin_ = lseek(descriptor, 0, SEEK_CUR);
  size_ = info.st_size - origin_;
}

Source::~Source() { close(descriptor_); }

absl::StatusOr<std::string_view> Source::Peek(int64_t count) {
  while (std::ssize(ahead_) < count && !drained_) {
    const int64_t held = std::ssize(ahead_);
    const int64_t left = size_ ? *size_ - position_ - held : std::max(held, kPipeSize);
    const int64_t wanted = std::min(std::max(count - held, kLeastRead), left);
    if (wanted <= 0) break;
    if (held > 0 && ahead_.data() != buffer_.data()) {
      std::memmove(buffer_.data(), ahead_.data(), held);
    }
    if (std::ssize(buffer_) < held + wanted) buffer_.resize(held + wanted);
    const ssize_t got = size_
                            ? pread(descriptor_, &buffer_[held], wanted, origin_ + position_ + held)
                            : read(descriptor_, &buffer_[held], wanted);
    ahead_ = std::string_view(buffer_).substr(0, held + std::max<ssize_t>(got, 0));
    if (got < 0 && errno != EINTR) return absl::ErrnoToStatus(errno, "cannot read it");
    if (got == 0 && size_) return absl::AbortedError("the file shrank while it was being read");
    drained_ = got == 0;
  }
  return ahead_.substr(0, count);
}

absl::StatusOr<std::string_view> Source::Take(int64_t count) {
  VERNIER_ASSIGN_OR_RETURN(const std::string_view bytes, Peek(count));
  Seek(position_ + std::ssize(bytes));
  return bytes;
}

absl::StatusOr<bool> Source::Skip(int64_t count) {
  while (count > 0) {
    VERNIER_ASSIGN_OR_RETURN(const std::string_view bytes, Take(std::min(count, kStep)));
    if (bytes.empty()) return false;
    count -= std::ssize(bytes);
  }
  return true;
}

absl::Status Source::AllowSeeking() {
  if (size_) return absl::OkStatus();
  VERNIER_ASSIGN_OR_RETURN(const std::unique_ptr<Source> copy, Temporary());
  const int64_t start = position_;
  for (;;) {
    VERNIER_ASSIGN_OR_RETURN(const std::string_view bytes, Take(kStep));
    if (bytes.empty()) break;
    VERNIER_RETURN_IF_ERROR(copy->Append(bytes));
  }
  std::swap(descriptor_, copy->descriptor_);
  size_ = std::exchange(position_, start);
  origin_ = -start;
  drained_ = false;
  return absl::OkStatus();
}

void Source::Seek(int64_t position) {
  const int64_t step = position - std::exchange(position_, position);
  ahead_ = step >= 0 && step <= std::ssize(ahead_) ? ahead_.substr(step) : std::string_view();
}

std::optional<double> Source::progress() const {
  if (!size_) return std::nullopt;
  return position_ < *size_ ? static_cast<double>(position_) / *size_ : 1;
}

absl::Status Source::Append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return absl::ErrnoToStatus(errno, "cannot copy it to $TMPDIR");
    bytes.remove_prefix(count);
    *size_ += count;
  }
  return absl::OkStatus();
}

}  // namespace vernier::io
