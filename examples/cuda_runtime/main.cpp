// accy beside the CUDA runtime: its stream, its memory, and a launch captured in its graph.
#include <cuda_runtime_api.h>

#include <cstdio>

#include "cuda_runtime_kernels.hpp"

namespace {

void must(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <typename T>
accy::Span<T> allocate(size_t count) {
  void* memory = nullptr;
  must(cudaMalloc(&memory, count * sizeof(T)));
  return {static_cast<T*>(memory), count};
}

}  // namespace

int main() try {
  int gpus = 0;
  if (cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
    std::puts("skipped: no GPU");
    return 77;
  }
  const accy::Bundle bundle = cuda_runtime_kernels::open_embedded();
  const cuda_runtime_kernels::best_compaction_select select(bundle, accy::Device("cuda:0"));

  const size_t n = 4;
  const auto values = allocate<float>(n), kept = allocate<float>(n);
  const auto kept_count = allocate<uint64_t>(1);
  // Nothing may be allocated during capture, so the workspace comes first.
  const auto workspace = allocate<char>(select.workspace_size(kept, kept_count, values, n));

  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  must(cudaStreamCreate(&stream));
  must(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  select.launch({stream, workspace.data(), workspace.size()}, kept, kept_count, values, n);
  must(cudaStreamEndCapture(stream, &graph));
  must(cudaGraphInstantiate(&replay, graph, 0));

  const auto count_nonzero = [&](const std::vector<float>& input) {
    uint64_t count = 0;
    must(cudaMemcpyAsync(values.data(), input.data(), n * sizeof(float), cudaMemcpyHostToDevice, stream));
    must(cudaGraphLaunch(replay, stream));
    must(cudaMemcpyAsync(&count, kept_count.data(), sizeof(count), cudaMemcpyDeviceToHost, stream));
    must(cudaStreamSynchronize(stream));
    return static_cast<int>(count);
  };
  const int first = count_nonzero({0, 1, 0, 2}), second = count_nonzero({3, 0, 0, 0});
  std::printf("the graph kept %d values, then %d\n", first, second);
  return first == 2 && second == 1 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
