// The host's memory, and how much of it the CPU backend may take.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>
#include <new>
#include <string>

#include "kernels/cpu/device.h"

namespace vernier::kernels {
namespace {

constexpr std::align_val_t kCacheLine{64};
constexpr size_t kHugePage = 2 << 20;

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

}  // namespace

// Huge pages spare a large array most of its page faults, and a search most of its misses in the
// TLB. They are only advice, which a system may refuse.
void* CpuDevice::Allocate(size_t bytes) {
  auto* data = static_cast<std::byte*>(::operator new(bytes, kCacheLine));
  if (bytes >= 2 * kHugePage) {
    const size_t skipped = -reinterpret_cast<uintptr_t>(data) % kHugePage;
    madvise(data + skipped, (bytes - skipped) / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
  return data;
}

void CpuDevice::Free(void* data) noexcept { ::operator delete(data, kCacheLine); }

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
