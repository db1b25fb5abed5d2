#include "client/io/contents.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"

namespace vernier::io {
namespace {

std::optional<Contents> Map(int file) {
  struct stat info = {};
  if (fstat(file, &info) != 0 || !S_ISREG(info.st_mode)) return std::nullopt;
  const auto size = static_cast<size_t>(info.st_size);
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  if (start == MAP_FAILED) return std::nullopt;
  madvise(start, size, MADV_SEQUENTIAL);
  return Contents{.bytes = {static_cast<const char*>(start), size},
                  .owner = {start, [size](void* mapping) { munmap(mapping, size); }}};
}

absl::StatusOr<Contents> ReadToEnd(int file) {
  const auto bytes = std::make_shared<std::string>();
  std::vector<char> buffer(1 << 16);
  while (const ssize_t count = read(file, buffer.data(), buffer.size())) {
    if (count < 0 && errno != EINTR) return absl::ErrnoToStatus(errno, "cannot read it");
    if (count > 0) bytes->append(buffer.data(), count);
  }
  return Contents{.bytes = *bytes, .owner = bytes};
}

}  // namespace

absl::StatusOr<Contents> ReadContents(const std::string& path) {
  if (path == "-") return ReadToEnd(STDIN_FILENO);
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return absl::ErrnoToStatus(errno, "cannot open it");
  const absl::Cleanup closer = [file] { close(file); };
  if (auto mapped = Map(file)) return *std::move(mapped);
  return ReadToEnd(file);
}

}  // namespace vernier::io
