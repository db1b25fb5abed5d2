#include "client/cli/output.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "client/cli/csv.h"
#include "client/cli/inputs.h"
#include "client/internal/text.h"
#include "client/io/npy.h"

namespace vernier::cli {

absl::Status ReaderHasLeft() { return absl::CancelledError("the output was closed"); }

absl::Status Print(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) >= 0 && std::fflush(stdout) == 0) return absl::OkStatus();
  return errno == EPIPE ? ReaderHasLeft()
                        : absl::ErrnoToStatus(errno, "cannot write to standard output");
}

Output::~Output() {
  if (file_ >= 0) close(file_);
}

absl::Status Output::Open(const std::string& path) {
  path_ = path;
  is_npy_ = absl::EndsWithIgnoreCase(path, ".npy");
  std::error_code error;
  const std::filesystem::file_status existing = std::filesystem::status(path, error);
  if (path.empty() || path == "-") {
    path_ = "standard output";
    file_ = dup(STDOUT_FILENO);
  } else if (exists(existing) && !is_regular_file(existing)) {
    file_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);  // A device or a pipe cannot be replaced.
  } else {
    if (exists(existing)) path_ = std::filesystem::canonical(path);  // Through any link.
    partial_path_ = absl::StrFormat("%s.%d.partial", path_, getpid());
    file_ = open(partial_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file_ >= 0) partial_file_.Arm([partial = partial_path_] { unlink(partial.c_str()); });
    // Not every file system has permissions, so this may fail.
    if (exists(existing)) {
      std::filesystem::permissions(partial_path_, existing.permissions(), error);
    }
  }
  if (file_ < 0) Fail();
  return status_;
}

void Output::StartRecords(std::span<const Field> fields) {
  const auto describe = [](const Field& field) {
    return absl::StrFormat("('%s', '%s')", field.name, field.type);
  };
  Start(absl::StrFormat("[%s]", internal::Join(fields, ", ", describe)), {0},
        internal::Join(fields, ",", &Field::name) + "\n");
}

void Output::StartMatrix(std::string_view type, int64_t columns) {
  Start(absl::StrFormat("'%s'", type), {0, columns}, "");
}

void Output::Start(std::string descr, std::vector<int64_t> shape, std::string_view csv_header) {
  descr_ = std::move(descr);
  shape_ = std::move(shape);
  PutBytes(is_npy_ ? io::NpyHeader(descr_, shape_) : std::string(csv_header));
}

void Output::PutText(std::string_view text, char separator) {
  if (is_npy_) {
    std::string padded(text);
    padded.resize(kTextBytes);
    PutBytes(padded);
    return;
  }
  if (!arguments_.verbatim && !has_marked_formula_ && LooksLikeFormula(text)) {
    has_marked_formula_ = true;
    Note(arguments_, internal::Quote(text) +
                         " and text like it get a ' in front, so that no spreadsheet runs them; "
                         "--verbatim leaves it off");
  }
  PutBytes(CsvCell(text, arguments_.verbatim) + separator);
}

void Output::PutBytes(std::string_view bytes) {
  while (!bytes.empty()) {
    if (used_ == buffer_.size()) Flush();
    const size_t count = bytes.copy(buffer_.data() + used_, buffer_.size() - used_);
    used_ += count;
    bytes.remove_prefix(count);
  }
}

void Output::Flush() {
  for (std::span rest(buffer_.data(), std::exchange(used_, 0)); !rest.empty() && status_.ok();) {
    const ssize_t count = write(file_, rest.data(), rest.size());
    if (count >= 0) rest = rest.subspan(count);
    if (count < 0 && errno != EINTR) Fail();
  }
}

void Output::Fail() {
  const int error = errno;
  status_.Update(error == EPIPE ? ReaderHasLeft()
                                : absl::ErrnoToStatus(error, "cannot write to " + path_));
}

absl::Status Output::Finish() {
  Flush();
  if (is_npy_) {
    const std::string header = io::NpyHeader(descr_, shape_);
    if (pwrite(file_, header.data(), header.size(), 0) != std::ssize(header)) Fail();
  }
  if (close(std::exchange(file_, -1)) != 0) Fail();
  if (status_.ok() && !partial_path_.empty()) {
    if (std::rename(partial_path_.c_str(), path_.c_str()) != 0) Fail();
    if (status_.ok()) partial_file_.Dismiss();
  }
  return status_;
}

absl::Status Output::FinishWith(std::string_view text) {
  is_npy_ = false;
  PutBytes(text);
  return Finish();
}

}  // namespace vernier::cli
