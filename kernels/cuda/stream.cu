#include "kernels/cuda/stream.h"

#include <bit>
#include <cstdint>
#include <cstring>
#include <exception>
#include <span>
#include <utility>
#include <vector>

#include "kernels/cuda/check.h"
#include "kernels/portable.h"

namespace vernier::kernels {
namespace {

constexpr size_t kPinnedBytes = 16 << 20;
constexpr size_t kSmallCopy = 256 << 10;  // The copy engine is quicker with more.
constexpr size_t kSmallBlock = 16 << 20;
constexpr size_t kMostSpareBytes = 64 << 20;
constexpr size_t kMostWaiting = 32;  // Launches. The device should not idle while more gather.

// Copies words, or writes zeros if `from` is null.
__global__ void CopyWords(uint32_t* to, const uint32_t* from, size_t count) {
  const size_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) to[i] = from != nullptr ? from[i] : 0;
}

template <typename T>
LaunchQueue::Argument BytesOf(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

bool IsSmallCopy(const void* to, const void* from, size_t bytes) {
  return bytes <= kSmallCopy &&
         (reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from) | bytes) % 4 == 0;
}

// One of 16 sizes in each octave.
size_t SizeClass(size_t bytes) {
  return RoundUp(bytes, Max<size_t>(std::bit_floor(bytes) / 16, 512));
}

}  // namespace

Stream::Stream(int gpu) : gpu_(gpu) {
  MakeCurrent();
  Check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
  if (const cudaError_t result = cudaMallocHost(&pinned_, kPinnedBytes); result != cudaSuccess) {
    cudaStreamDestroy(stream_);
    Check(result);
  }
}

Stream::~Stream() {
  cudaSetDevice(gpu_);
  for (const auto& [block, bytes] : small_blocks_) cudaFreeAsync(block, stream_);
  cudaFreeHost(pinned_);
  cudaStreamDestroy(stream_);
}

void Stream::Launch(const void* kernel, const LaunchShape& shape,
                    std::initializer_list<LaunchQueue::Argument> arguments) {
  if (shape.blocks == 0) return;
  const std::scoped_lock lock(mutex_);
  ThrowIfFailed();
  launches_.Add(kernel, shape, arguments);
  if (launches_.size() >= kMostWaiting) Flush();
}

cudaStream_t Stream::Handle() {
  const std::scoped_lock lock(mutex_);
  ThrowIfFailed();
  Flush();
  return stream_;
}

// Asking is cheaper than setting, and with one GPU it is all that is ever needed.
void Stream::MakeCurrent() const {
  int current = 0;
  Check(cudaGetDevice(&current));
  if (current != gpu_) Check(cudaSetDevice(gpu_));
}

void Stream::Flush() {
  MakeCurrent();
  launches_.Flush(stream_);
}

// Work that gets a spare block comes later on the stream than any that had it.
void* Stream::Allocate(size_t bytes) {
  const bool small = bytes <= kSmallBlock;
  if (small) bytes = SizeClass(bytes);
  std::unique_lock lock(mutex_);
  if (const auto spare = spare_.find(bytes); spare != spare_.end() && !spare->second.empty()) {
    spare_bytes_ -= bytes;
    return spare->second.extract(spare->second.begin()).value();
  }
  lock.unlock();  // Mapping new memory is slow, and other threads may have some to free.
  MakeCurrent();
  void* data = nullptr;
  if (cudaMallocAsync(&data, bytes, stream_) != cudaSuccess) {
    cudaGetLastError();
    FreeSpareBlocks();
    Check(cudaMallocAsync(&data, bytes, stream_));
  }
  lock.lock();
  if (small) small_blocks_[data] = bytes;
  return data;
}

void Stream::Free(void* data) noexcept {
  const std::scoped_lock lock(mutex_);
  try {
    if (const auto small = small_blocks_.find(data); small != small_blocks_.end()) {
      spare_[small->second].insert(data);
      spare_bytes_ += small->second;
      if (spare_bytes_ > kMostSpareBytes) ReleaseSpare();
      return;
    }
    Flush();  // They may use it.
  } catch (...) {
    failure_ = std::current_exception();
  }
  // This fails only after a sticky error, which the next call that can report it will meet too.
  if (!small_blocks_.contains(data)) cudaFreeAsync(data, stream_);
}

void Stream::FreeSpareBlocks() {
  const std::scoped_lock lock(mutex_);
  ReleaseSpare();
}

void Stream::ReleaseSpare() {
  Flush();
  for (const auto& [bytes, blocks] : std::exchange(spare_, {})) {
    for (void* block : blocks) {
      small_blocks_.erase(block);
      cudaFreeAsync(block, stream_);
    }
  }
  spare_bytes_ = 0;
}

std::byte* Stream::Pin(size_t bytes) {
  if (bytes > kPinnedBytes - pinned_used_) return nullptr;
  return pinned_ + std::exchange(pinned_used_, RoundUp(pinned_used_ + bytes, 256));
}

void Stream::Copy(void* to, const void* from, size_t bytes) {
  constexpr int kThreads = 256;
  if (IsSmallCopy(to, from, bytes)) {
    const size_t words = bytes / 4;
    Launch(reinterpret_cast<const void*>(CopyWords), {CeilDiv(words, kThreads), kThreads},
           {BytesOf(to), BytesOf(from), BytesOf(words)});
  } else if (from != nullptr) {
    Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, Handle()));
  } else {
    Check(cudaMemsetAsync(to, 0, bytes, Handle()));
  }
}

// A copy from pageable memory has read its source by the time it returns.
void Stream::CopyIn(void* to, const void* from, size_t bytes) {
  if (std::byte* pinned = Pin(bytes)) {
    Copy(to, std::memcpy(pinned, from, bytes), bytes);
  } else {
    Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, Handle()));
  }
}

void Stream::CopyOut(std::span<const Transfer> transfers) {
  std::vector<Transfer> deliveries;
  for (const auto& [to, from, bytes] : transfers) {
    if (bytes == 0) continue;
    if (std::byte* pinned = Pin(bytes)) {
      Copy(pinned, from, bytes);
      deliveries.push_back({to, pinned, bytes});
    } else {
      Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, Handle()));
    }
  }
  Synchronize();
  for (const auto& [to, from, bytes] : deliveries) std::memcpy(to, from, bytes);
}

void Stream::Synchronize() {
  Check(cudaStreamSynchronize(Handle()));
  pinned_used_ = 0;
}

void Stream::ThrowIfFailed() {
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace vernier::kernels
