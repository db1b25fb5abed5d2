#include "kernels/cpu/block_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <ranges>

namespace vernier::kernels {
namespace {

constexpr std::align_val_t kCacheLine{64};

// Huge pages spare a large array most of its page faults, and a search most of its misses in the
// TLB. They are only advice, which a system may refuse.
void AskForHugePages(void* data, size_t bytes) {
  constexpr size_t kHugePage = 2 << 20;
  if (bytes < 2 * kHugePage) return;
  const size_t skipped = -reinterpret_cast<uintptr_t>(data) % kHugePage;
  madvise(static_cast<std::byte*>(data) + skipped, (bytes - skipped) / kHugePage * kHugePage,
          MADV_HUGEPAGE);
}

}  // namespace

BlockPool::BlockPool(size_t most_spare) : most_spare_(most_spare) {
  spare_.reserve(most_spare / kLeastKept);  // So that Free never allocates.
}

void* BlockPool::Allocate(size_t bytes) {
  if (Block* spare = bytes >= kLeastKept ? TakeSpare(bytes) : nullptr) return spare + 1;
  if (bytes > PTRDIFF_MAX) throw std::bad_alloc();
  void* memory = ::operator new(sizeof(Block) + bytes, kCacheLine, std::nothrow);
  if (memory == nullptr) {
    Drain();
    memory = ::operator new(sizeof(Block) + bytes, kCacheLine);
  }
  AskForHugePages(memory, bytes);
  return new (memory) Block{bytes} + 1;
}

void BlockPool::Free(void* data) noexcept {
  Block* block = static_cast<Block*>(data) - 1;
  if (block->bytes < kLeastKept || block->bytes > most_spare_ / 2) {
    ::operator delete(block, kCacheLine);
    return;
  }
  const std::lock_guard lock(mutex_);
  KeepAtMost(most_spare_ - block->bytes);
  spare_.push_back(block);
  spare_bytes_ += block->bytes;
}

void BlockPool::Drain() noexcept {
  const std::lock_guard lock(mutex_);
  KeepAtMost(0);
}

size_t BlockPool::spare_bytes() const {
  const std::lock_guard lock(mutex_);
  return spare_bytes_;
}

// The array may live long, and its budget counts only what it asked for. So the fit must be close.
BlockPool::Block* BlockPool::TakeSpare(size_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto newest = std::ranges::find_if(spare_ | std::views::reverse, [&](const Block* block) {
    return block->bytes >= bytes && block->bytes - bytes <= bytes / 8;
  });
  if (newest == spare_.rend()) return nullptr;
  Block* block = *newest;
  spare_.erase(newest.base() - 1);
  spare_bytes_ -= block->bytes;
  return block;
}

void BlockPool::KeepAtMost(size_t bytes) noexcept {
  auto oldest = spare_.begin();
  for (; spare_bytes_ > bytes; ++oldest) {
    spare_bytes_ -= (*oldest)->bytes;
    ::operator delete(*oldest, kCacheLine);
  }
  spare_.erase(spare_.begin(), oldest);
}

}  // namespace vernier::kernels
