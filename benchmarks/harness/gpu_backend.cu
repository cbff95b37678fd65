#include <algorithm>

#include "backend.hpp"
#include "cuda_peer.hpp"

namespace accy::bench::backend {
namespace {

constexpr unsigned kThreads = 256;
constexpr unsigned kVectorsPerThread = 4;
constexpr std::uint64_t kMostQueued = 24;                 // keeps the longest job within the driver's launch queue
constexpr std::uint64_t kHoldNanosecondsPerRun = 100000;  // more than the host takes to queue most jobs

cudaStream_t the_stream;
cudaEvent_t start_event;
cudaEvent_t stop_event;
cudaDeviceProp properties;

__global__ void empty_kernel() {}

__device__ std::uint64_t nanoseconds_now() {
  std::uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void hold_stream(std::uint64_t nanoseconds) {
  const std::uint64_t begin = nanoseconds_now();
  while (nanoseconds_now() - begin < nanoseconds) __nanosleep(1000);
}

template <bool Reads>
__global__ void move_kernel(uint4* __restrict__ to, const uint4* __restrict__ from, std::size_t count) {
  const std::size_t first = std::size_t{blockIdx.x} * kThreads * kVectorsPerThread + threadIdx.x;
  uint4 held[kVectorsPerThread];
  for (unsigned i = 0; i < kVectorsPerThread; ++i) {
    const std::size_t at = first + i * kThreads;
    held[i] = Reads && at < count ? from[at] : uint4{threadIdx.x, blockIdx.x, i, 1};
  }
  for (unsigned i = 0; i < kVectorsPerThread; ++i) {
    if (first + i * kThreads < count) to[first + i * kThreads] = held[i];
  }
}

template <bool Reads>
void move_by_kernel(void* to, const void* from, std::size_t bytes) {
  const std::size_t count = bytes / sizeof(uint4);
  const auto blocks = static_cast<unsigned>(count / (kThreads * kVectorsPerThread) + 1);
  move_kernel<Reads>
      <<<blocks, kThreads, 0, the_stream>>>(static_cast<uint4*>(to), static_cast<const uint4*>(from), count);
}

void copy_by_runtime(void* to, const void* from, std::size_t bytes) {
  must(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, the_stream));
}

void write_by_runtime(void* to, const void*, std::size_t bytes) { must(cudaMemsetAsync(to, 0xFF, bytes, the_stream)); }

void forget_last_error() { cudaGetLastError(); }

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version / 10 % 100);
}

}  // namespace

const char* const kSection = "gpu";
const char* const kDevice = "cuda";

std::string start(std::uint32_t) {
  must(cudaSetDevice(0));
  must(cudaGetDeviceProperties(&properties, 0));
  // A blocking stream, so that a peer's set-up on the default stream is ordered with it.
  must(cudaStreamCreate(&the_stream));
  must(cudaEventCreate(&start_event));
  must(cudaEventCreate(&stop_event));
  int driver = 0;
  must(cudaDriverGetVersion(&driver));
  return ", CUDA " + version_text(CUDART_VERSION) + ", driver for " + version_text(driver);
}

std::size_t last_level_cache_bytes() { return properties.l2CacheSize; }
void* stream() { return the_stream; }
std::vector<Move> copies() { return {copy_by_runtime, move_by_kernel<true>}; }
std::vector<Move> writes() { return {write_by_runtime, move_by_kernel<false>}; }
void empty_launch() { empty_kernel<<<1, 32, 0, the_stream>>>(); }

void poison(void* memory, std::size_t bytes) {
  if (bytes > 0) write_by_runtime(memory, nullptr, bytes);
  must(cudaStreamSynchronize(the_stream));
}

// The stream is held while the host queues the runs, so the events see the device's time alone, however small the job.
// A timed hold, unlike a gate that the host opens, cannot deadlock a peer that synchronises.
Timing time(const std::function<void()>& work, std::uint64_t repeats, unsigned head_start) {
  const std::uint64_t queued = std::min(repeats, kMostQueued);
  hold_stream<<<1, 1, 0, the_stream>>>(head_start * queued * kHoldNanosecondsPerRun);
  must(cudaEventRecord(start_event, the_stream));
  for (std::uint64_t i = 0; i < queued; ++i) work();
  must(cudaEventRecord(stop_event, the_stream));
  must(cudaGetLastError());
  const bool has_started = cudaEventQuery(start_event) == cudaSuccess;
  forget_last_error();  // "not ready"
  must(cudaEventSynchronize(stop_event));
  float milliseconds = 0;
  must(cudaEventElapsedTime(&milliseconds, start_event, stop_event));
  return {1e6 * milliseconds * static_cast<double>(repeats) / static_cast<double>(queued), has_started};
}

void settle() {
  must(cudaDeviceSynchronize());
  forget_last_error();  // or the next contender would be blamed for a peer that failed
}

}  // namespace accy::bench::backend
