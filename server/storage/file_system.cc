#include "server/storage/file_system.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/status_macros.h"

namespace vernier::storage {
namespace {

// The group may read, so that a reader can run as another user.
constexpr mode_t kFileMode = 0640;
constexpr mode_t kDirectoryMode = 0750;

absl::Status Failure(const char* verb, const std::string& path, int error = errno) {
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  return {
      full              ? absl::StatusCode::kResourceExhausted
      : error == ENOENT ? absl::StatusCode::kNotFound
                        : absl::StatusCode::kFailedPrecondition,
      absl::StrCat("Cannot ", verb, " ", path, ": ", std::generic_category().message(error), ".")};
}

absl::Status Check(int result, const char* verb, const std::string& path) {
  return result == 0 ? absl::OkStatus() : Failure(verb, path);
}

class PosixFile final : public File {
 public:
  static absl::StatusOr<std::unique_ptr<PosixFile>> Open(const std::string& path, int flags) {
    const int descriptor = TEMP_FAILURE_RETRY(open(path.c_str(), flags | O_CLOEXEC, kFileMode));
    if (descriptor < 0) return Failure("open", path);
    return std::make_unique<PosixFile>(descriptor, path);
  }

  PosixFile(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  ~PosixFile() override { close(descriptor_); }

  int descriptor() const { return descriptor_; }

  absl::Status Append(std::span<const std::byte> bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor_, bytes.data(), bytes.size()));
      if (count < 0) return Failure("write", path_);
      bytes = bytes.subspan(count);
    }
    return absl::OkStatus();
  }

  // Never repeated: after a failure Linux marks the pages clean, so a second try would succeed.
  absl::Status Sync() override { return Check(fsync(descriptor_), "sync", path_); }

 private:
  int descriptor_;
  std::string path_;
};

class PosixFileSystem final : public FileSystem {
 public:
  absl::StatusOr<std::vector<std::string>> List(const std::string& directory) override {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(directory, error);
         !error && entry != std::filesystem::end(entry); entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    if (error) return Failure("list", directory, error.value());
    return names;
  }

  absl::StatusOr<int64_t> Size(const std::string& path) override {
    struct stat facts = {};
    VERNIER_RETURN_IF_ERROR(Check(stat(path.c_str(), &facts), "find", path));
    return facts.st_size;
  }

  absl::Status Read(const std::string& path, int64_t offset, std::span<std::byte> out) override {
    VERNIER_ASSIGN_OR_RETURN(const auto file, PosixFile::Open(path, O_RDONLY));
    while (!out.empty()) {
      const ssize_t count =
          TEMP_FAILURE_RETRY(pread(file->descriptor(), out.data(), out.size(), offset));
      if (count < 0) return Failure("read", path);
      if (count == 0) return absl::DataLossError(absl::StrCat(path, " is cut short."));
      out = out.subspan(count);
      offset += count;
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<File>> Open(const std::string& path, int64_t length) override {
    VERNIER_ASSIGN_OR_RETURN(
        auto file, PosixFile::Open(path, O_WRONLY | O_APPEND | (length == 0 ? O_CREAT : 0)));
    const off_t size = lseek(file->descriptor(), 0, SEEK_END);
    if (size < length) return absl::FailedPreconditionError(absl::StrCat(path, " is cut short."));
    if (size > length) {
      VERNIER_RETURN_IF_ERROR(Check(ftruncate(file->descriptor(), length), "truncate", path));
    }
    return file;
  }

  absl::Status MakeDirectory(const std::string& path) override {
    if (mkdir(path.c_str(), kDirectoryMode) == 0 || errno == EEXIST) return absl::OkStatus();
    return Failure("create", path);
  }

  absl::Status SyncDirectory(const std::string& path) override {
    VERNIER_ASSIGN_OR_RETURN(const auto directory, PosixFile::Open(path, O_RDONLY | O_DIRECTORY));
    return directory->Sync();
  }

  absl::Status Rename(const std::string& from, const std::string& to) override {
    return Check(std::rename(from.c_str(), to.c_str()), "rename", from);
  }

  absl::Status Remove(const std::string& path) override {
    return Check(std::remove(path.c_str()), "remove", path);
  }

  absl::StatusOr<std::unique_ptr<File>> Lock(const std::string& path) override {
    // NFS grants an exclusive lock only on a file that is open for writing.
    VERNIER_ASSIGN_OR_RETURN(auto file, PosixFile::Open(path, O_RDWR | O_CREAT));
    if (flock(file->descriptor(), LOCK_EX | LOCK_NB) == 0) return file;
    if (errno == EWOULDBLOCK) return absl::AlreadyExistsError(absl::StrCat(path, " is locked."));
    return Failure("lock", path);
  }
};

}  // namespace

FileSystem& FileSystem::Posix() {
  static PosixFileSystem posix;
  return posix;
}

}  // namespace vernier::storage
