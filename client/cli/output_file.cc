#include "client/cli/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <span>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"

namespace vernier::cli {

absl::Status ReaderHasLeft() { return absl::CancelledError("the output was closed"); }

absl::Status Print(std::string_view text) {
  OutputFile file;
  VERNIER_RETURN_IF_ERROR(file.Open(""));
  file.Write(text);
  return file.Finish();
}

OutputFile::~OutputFile() {
  if (file_ >= 0) close(file_);
}

absl::Status OutputFile::Open(const std::string& path) {
  path_ = path;
  const auto take = [this](int file) {
    file_ = file;
    struct stat info = {};
    if (file < 0 || fstat(file, &info) != 0) Fail();
    is_regular_ = S_ISREG(info.st_mode);
    return status_;
  };
  if (path.empty() || path == "-" || path == "/dev/stdout") {
    path_ = "standard output";
    return take(dup(STDOUT_FILENO));
  }
  // The shell has opened these, perhaps to append, so the file behind them is not replaced.
  if (path == "/dev/stderr") return take(dup(STDERR_FILENO));
  constexpr std::string_view kDescriptors = "/dev/fd/";
  if (path.starts_with(kDescriptors)) {
    const auto number = internal::ParseNumber<int64_t>(path.substr(kDescriptors.size()));
    if (number && std::in_range<int>(*number)) return take(dup(static_cast<int>(*number)));
  }
  std::error_code error;
  const std::filesystem::file_status existing = std::filesystem::status(path, error);
  if (exists(existing) && !is_regular_file(existing)) {
    return take(open(path.c_str(), O_WRONLY | O_CLOEXEC));  // A device or a pipe is not replaced.
  }
  if (exists(existing)) path_ = std::filesystem::canonical(path);  // Through any link.
  partial_path_ = absl::StrFormat("%s.%d.partial", path_, getpid());
  constexpr int kNew = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
  VERNIER_RETURN_IF_ERROR(
      partial_file_.Make([&] { return take(open(partial_path_.c_str(), kNew, 0666)); },
                         [partial = partial_path_] { unlink(partial.c_str()); }));
  // Not every file system has permissions, so this may fail.
  if (exists(existing)) std::filesystem::permissions(partial_path_, existing.permissions(), error);
  return absl::OkStatus();
}

void OutputFile::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    if (used_ == buffer_.size()) Flush();
    const size_t count = bytes.copy(buffer_.data() + used_, buffer_.size() - used_);
    used_ += count;
    bytes.remove_prefix(count);
  }
}

void OutputFile::RewriteStart(std::string_view bytes) {
  Flush();
  if (pwrite(file_, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) Fail();
}

void OutputFile::Flush() {
  for (std::span rest(buffer_.data(), std::exchange(used_, 0)); !rest.empty() && status_.ok();) {
    const ssize_t count = write(file_, rest.data(), rest.size());
    if (count >= 0) rest = rest.subspan(count);
    if (count < 0 && errno != EINTR) Fail();
  }
}

void OutputFile::Fail() {
  const int error = errno;
  status_.Update(error == EPIPE ? ReaderHasLeft()
                                : absl::ErrnoToStatus(error, "cannot write to " + path_));
}

absl::Status OutputFile::Finish() {
  HaltIfInterrupted();
  Flush();
  if (close(std::exchange(file_, -1)) != 0) Fail();
  if (status_.ok() && !partial_path_.empty()) {
    if (std::rename(partial_path_.c_str(), path_.c_str()) != 0) Fail();
    if (status_.ok()) partial_file_.Dismiss();
  }
  return status_;
}

}  // namespace vernier::cli
