// The host's memory, and how much of it the CPU backend may take.
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>
#include <string>

#include "kernels/cpu/block_pool.h"
#include "kernels/cpu/device.h"

namespace vernier::kernels {
namespace {

// Counts the page cache, which the kernel gives up on demand.
int64_t AvailableToMachine() {
  std::ifstream lines("/proc/meminfo");
  std::string name;
  for (int64_t kibibytes = 0; lines >> name >> kibibytes;) {
    if (name == "MemAvailable:") return kibibytes << 10;
    lines.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
}

// One for all the devices. It is never destroyed, since an array may outlive main.
BlockPool& PoolOf(const CpuDevice& device) {
  constexpr int64_t kMostSpare = 256 << 20;
  static auto* pool = new BlockPool(std::min(kMostSpare, device.AvailableBytes() / 16));
  return *pool;
}

}  // namespace

void* CpuDevice::Allocate(size_t bytes) { return PoolOf(*this).Allocate(bytes); }

void CpuDevice::Free(void* data) noexcept { PoolOf(*this).Free(data); }

void CpuDevice::Trim(int64_t /*keep*/) { PoolOf(*this).Drain(); }

// The margin is wide, since requests and replies live in the same memory.
int64_t CpuDevice::AvailableBytes() const {
  int64_t bytes = AvailableToMachine();
  // A container's limit, under either version of cgroups. Without one there is no number to read.
  for (const char* path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (int64_t limit = 0; std::ifstream(path) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes - bytes / 4;
}

}  // namespace vernier::kernels
