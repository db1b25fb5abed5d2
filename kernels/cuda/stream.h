// A CUDA stream, with what makes short pieces of work cheap on it.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <exception>
#include <initializer_list>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <unordered_map>

#include "kernels/cuda/launch_queue.h"
#include "kernels/memory.h"

namespace vernier::kernels {

// Launches wait in a LaunchQueue until something needs them on the stream. So that little does,
// small copies are kernels, through a pinned buffer, and small blocks of memory are kept for reuse,
// which also gives a repeated request the same addresses. The calls are those of Memory.
//
// CUDA launches on the calling thread's current GPU, and any thread may serve any stream. So
// whatever here reaches CUDA first makes the stream's GPU current, and leaves it so.
class Stream {
 public:
  explicit Stream(int gpu);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  void Launch(const void* kernel, const LaunchShape& shape,
              std::initializer_list<LaunchQueue::Argument> arguments);
  // For a library to put work on, at once. Every earlier launch is on it, and its GPU is current.
  cudaStream_t Handle();
  void MakeCurrent() const;

  void* Allocate(size_t bytes);
  void Free(void* data) noexcept;
  void FreeSpareBlocks();

  void CopyIn(void* to, const void* from, size_t bytes);
  void CopyOut(std::span<const Transfer> transfers);
  // Each side is on the device or pinned. Writes zeros if `from` is null.
  void Copy(void* to, const void* from, size_t bytes);
  void Synchronize();

 private:
  // Room in the pinned buffer until the next Synchronize, or null.
  std::byte* Pin(size_t bytes);
  // These three need the mutex.
  void Flush();
  void ReleaseSpare();
  void ThrowIfFailed();

  int gpu_;
  cudaStream_t stream_ = nullptr;

  std::byte* pinned_ = nullptr;
  size_t pinned_used_ = 0;

  std::mutex mutex_;  // Guards the rest, since any thread may call Free.
  LaunchQueue launches_;
  std::exception_ptr failure_;  // Met by Free. Launches were lost, so the next must not run.
  std::unordered_map<void*, size_t> small_blocks_;
  std::map<size_t, std::set<void*>> spare_;  // By size.
  size_t spare_bytes_ = 0;
};

}  // namespace vernier::kernels
