#include "kernels/cuda/launch_queue.h"

#include <utility>

#include "kernels/cuda/check.h"

namespace vernier::kernels {

// A launch, as CUDA takes it.
class LaunchQueue::Parameters : public cudaKernelNodeParams {
 public:
  explicit Parameters(Launch& launch) : cudaKernelNodeParams{} {
    for (const uint32_t offset : launch.offsets) pointers_.push_back(&launch.arguments[offset]);
    func = const_cast<void*>(launch.kernel);
    gridDim = dim3(static_cast<uint32_t>(launch.shape.blocks));
    blockDim = dim3(launch.shape.threads);
    sharedMemBytes = launch.shape.shared_bytes;
    kernelParams = pointers_.data();
  }

 private:
  std::vector<void*> pointers_;
};

void LaunchQueue::Add(const void* kernel, const LaunchShape& shape,
                      std::initializer_list<Argument> arguments) {
  Launch launch{.kernel = kernel, .shape = shape};
  for (const Argument argument : arguments) {
    launch.offsets.push_back(launch.arguments.size());
    launch.arguments.insert(launch.arguments.end(), argument.begin(), argument.end());
  }
  waiting_.push_back(std::move(launch));
}

void LaunchQueue::Flush(cudaStream_t stream) {
  std::vector<Launch> sequence = std::exchange(waiting_, {});
  if (Graph* graph = GraphFor(sequence)) {
    graph->executable ? graph->Update(std::move(sequence)) : graph->Build(std::move(sequence));
    Check(cudaGraphLaunch(graph->executable.get(), stream));
    return;
  }
  for (Launch& launch : sequence) {
    const Parameters each(launch);
    Check(cudaLaunchKernel(each.func, each.gridDim, each.blockDim, each.kernelParams,
                           each.sharedMemBytes, stream));
  }
}

LaunchQueue::Graph* LaunchQueue::GraphFor(const std::vector<Launch>& sequence) {
  constexpr size_t kFewestKernels = 3;
  constexpr size_t kMostGraphs = 256;
  constexpr int kSightings = 3;
  if (sequence.size() < kFewestKernels) return nullptr;
  if (graphs_.size() >= kMostGraphs) graphs_.clear();  // CUDA keeps a running graph until it ends.
  std::vector<const void*> kernels;
  kernels.reserve(sequence.size());
  for (const Launch& launch : sequence) kernels.push_back(launch.kernel);
  Graph& graph = graphs_[std::move(kernels)];
  if (graph.sightings < kSightings) ++graph.sightings;
  return graph.sightings == kSightings ? &graph : nullptr;
}

void LaunchQueue::Graph::Build(std::vector<Launch> sequence) {
  launches = std::move(sequence);
  nodes.assign(launches.size(), nullptr);
  cudaGraph_t graph = nullptr;
  Check(cudaGraphCreate(&graph, 0));
  source.reset(graph);
  for (size_t i = 0; i < launches.size(); ++i) {
    const Parameters parameters(launches[i]);
    Check(cudaGraphAddKernelNode(&nodes[i], graph, i > 0 ? &nodes[i - 1] : nullptr, i > 0 ? 1 : 0,
                                 &parameters));
  }
  cudaGraphExec_t instance = nullptr;
  Check(cudaGraphInstantiate(&instance, graph));
  executable.reset(instance);
}

// This does not disturb earlier launches of the graph that have yet to run.
void LaunchQueue::Graph::Update(std::vector<Launch> sequence) {
  for (size_t i = 0; i < launches.size(); ++i) {
    if (sequence[i] == launches[i]) continue;
    const Parameters parameters(sequence[i]);
    Check(cudaGraphExecKernelNodeSetParams(executable.get(), nodes[i], &parameters));
    launches[i] = std::move(sequence[i]);
  }
}

}  // namespace vernier::kernels
