// Runs kernels on a device's stream.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "kernels/cuda/device.h"
#include "kernels/cuda/warp.cuh"

namespace vernier::kernels {

inline constexpr int kBlockThreads = 256;
inline constexpr int kSquadBlockThreads = 128;

__device__ inline int64_t ThreadInGrid() { return int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }

// The shuffle tells the compiler that the whole warp has one value, so that branches on it need no
// code to gather the warp again.
__device__ inline uint32_t WarpInBlock() { return Shuffle(threadIdx.x / kLanes, 0); }

template <typename Body>
__global__ void EachThread(int64_t count, const __grid_constant__ Body body) {
  const int64_t i = ThreadInGrid();
  if (i < count) body(i);
}

template <typename Body>
__global__ void EachWarp(int64_t count, const __grid_constant__ Body body) {
  const int64_t i = int64_t{blockIdx.x} * (kBlockThreads / kLanes) + WarpInBlock();
  if (i < count) body(Warp::Current(), i);
}

template <typename Body>
__global__ void __launch_bounds__(kSquadBlockThreads, 8)
    EachSquad(int64_t count, const __grid_constant__ Body body) {
  const int64_t i = ThreadInGrid() / Squad::kThreads;
  if (i < count) body(Squad{}, i);
}

template <typename... Parameters>
void Launch(CudaDevice& device, void (*kernel)(Parameters...), const LaunchShape& shape,
            const std::type_identity_t<Parameters>&... arguments) {
  device.stream().Launch(reinterpret_cast<const void*>(kernel), shape,
                         {std::as_bytes(std::span(&arguments, 1))...});
}

template <typename Body>
void ForEach(CudaDevice& device, int64_t count, const Body& body) {
  Launch(device, EachThread<Body>, {CeilDiv(count, kBlockThreads), kBlockThreads}, count, body);
}

template <typename Body>
void ForEachTeam(CudaDevice& device, int64_t count, const Body& body) {
  Launch(device, EachWarp<Body>, {CeilDiv(count * kLanes, kBlockThreads), kBlockThreads}, count,
         body);
}

template <typename Body>
void ForEachSquad(CudaDevice& device, int64_t count, const Body& body) {
  Launch(device, EachSquad<Body>,
         {CeilDiv(count * Squad::kThreads, kSquadBlockThreads), kSquadBlockThreads}, count, body);
}

struct ScoreJob;
void ScoreCandidates(CudaDevice& device, const ScoreJob& job);

}  // namespace vernier::kernels
