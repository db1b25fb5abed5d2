#include "server/host.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <system_error>

namespace vernier::server {

int64_t HostMemory() {
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const char* path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    int64_t limit = 0;
    if (std::ifstream(path) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

std::string DefaultDataDirectory() {
  const char* data = std::getenv("XDG_DATA_HOME");
  if (data != nullptr && *data == '/') return std::string(data) + "/vernier";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home == '/' ? std::string(home) + "/.local/share/vernier" : "";
}

void AllowAllDescriptors() {
  rlimit limit = {};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

ProcessUse MeasureProcess() {
  ProcessUse use = {.cpu_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC,
                    .max_descriptors = sysconf(_SC_OPEN_MAX)};
  int64_t mapped_pages = 0;
  int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  use.resident_bytes = resident_pages * sysconf(_SC_PAGESIZE);
  std::error_code error;
  for (std::filesystem::directory_iterator file("/proc/self/fd", error); file != end(file);
       file.increment(error)) {
    ++use.descriptors;
  }
  return use;
}

}  // namespace vernier::server
