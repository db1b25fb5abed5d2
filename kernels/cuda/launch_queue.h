// Gathers kernel launches, and sends a sequence that keeps coming as one CUDA graph.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

namespace vernier::kernels {

struct LaunchShape {
  friend bool operator==(const LaunchShape&, const LaunchShape&) = default;

  int64_t blocks = 0;
  int threads = 0;
  int shared_bytes = 0;
};

// A small search is a dozen kernels of a few microseconds, and launching each costs about as much.
// A graph is found by its kernels alone and then given whichever arguments have changed, so nothing
// about it can go stale. Not thread-safe.
class LaunchQueue {
 public:
  using Argument = std::span<const std::byte>;

  // Copies the arguments. They must be what the kernel takes.
  void Add(const void* kernel, const LaunchShape& shape, std::initializer_list<Argument> arguments);

  // Puts the waiting launches on `stream`, in order. None wait afterwards, even if it throws.
  void Flush(cudaStream_t stream);

  size_t size() const { return waiting_.size(); }

 private:
  struct Launch {
    friend bool operator==(const Launch&, const Launch&) = default;

    const void* kernel = nullptr;
    LaunchShape shape;
    std::vector<std::byte> arguments;
    std::vector<uint32_t> offsets;
  };

  class Parameters;

  template <typename Handle, cudaError_t (*kDestroy)(Handle)>
  using Owned = std::unique_ptr<std::remove_pointer_t<Handle>,
                                std::integral_constant<decltype(kDestroy), kDestroy>>;

  struct Graph {
    void Build(std::vector<Launch> sequence);
    void Update(std::vector<Launch> sequence);

    int sightings = 0;
    std::vector<Launch> launches;
    std::vector<cudaGraphNode_t> nodes;
    Owned<cudaGraph_t, cudaGraphDestroy> source;
    Owned<cudaGraphExec_t, cudaGraphExecDestroy> executable;
  };

  // Null if the sequence is too short or too rare to repay a graph.
  Graph* GraphFor(const std::vector<Launch>& sequence);

  std::vector<Launch> waiting_;
  std::map<std::vector<const void*>, Graph> graphs_;
};

}  // namespace vernier::kernels
