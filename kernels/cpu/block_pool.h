// Host memory that is reused. A search takes tens of megabytes of scratch, touches little of it,
// and would otherwise wait each time for the system to clear fresh pages.
#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

namespace vernier::kernels {

// Thread-safe.
class BlockPool {
 public:
  // Smaller blocks are left to the C++ allocator, which reuses them well.
  static constexpr size_t kLeastKept = 256 << 10;

  // Keeps freed blocks of up to `most_spare` bytes in all, and drops the oldest first.
  explicit BlockPool(size_t most_spare);
  ~BlockPool() { Drain(); }

  // Aligned to a cache line. Throws std::bad_alloc.
  void* Allocate(size_t bytes);
  void Free(void* data) noexcept;

  // Gives the spare blocks back to the system.
  void Drain() noexcept;

  size_t spare_bytes() const;

 private:
  // The data follow it.
  struct alignas(64) Block {
    size_t bytes;
  };

  Block* TakeSpare(size_t bytes);
  void KeepAtMost(size_t bytes) noexcept;  // The caller holds the lock.

  const size_t most_spare_;
  mutable std::mutex mutex_;
  std::vector<Block*> spare_;  // Oldest first.
  size_t spare_bytes_ = 0;
};

}  // namespace vernier::kernels
