// CUB's block and warp algorithms. Each block takes a tile of 128 values, and the last tile may be short.
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

constexpr int kThreads = 64, kItems = 2, kTile = kThreads * kItems;

__global__ void scan_tiles(int* results, const int* values, int n) {
  using Load = cub::BlockLoad<int, kThreads, kItems, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Scan = cub::BlockScan<int, kThreads>;
  using Store = cub::BlockStore<int, kThreads, kItems, cub::BLOCK_STORE_TRANSPOSE>;
  __shared__ union {
    Load::TempStorage load;
    Scan::TempStorage scan;
    Store::TempStorage store;
  } storage;
  const int first = blockIdx.x * kTile;
  int items[kItems];
  Load(storage.load).Load(values + first, items, n - first, 0);
  __syncthreads();
  Scan(storage.scan).ExclusiveSum(items, items);
  __syncthreads();
  Store(storage.store).Store(results + first, items, n - first);
}

// Threads with no value take part, but add nothing.
__global__ void sum_tiles(int* results, const int* values, int n) {
  using Reduce = cub::BlockReduce<int, kThreads>;
  __shared__ Reduce::TempStorage storage;
  const int first = blockIdx.x * kTile, count = min(n - first, kTile);
  int own = 1'000'000;
  if (threadIdx.x < count) own = values[first + threadIdx.x];
  if (threadIdx.x + kThreads < count) own += values[first + threadIdx.x + kThreads];
  const int sum = Reduce(storage).Sum(own, min(count, kThreads));
  for (int i = 0; threadIdx.x == 0 && i < count; ++i) results[first + i] = sum;
}

__global__ void sort_tiles(int* results, const int* values, int n) {
  using Sort = cub::BlockRadixSort<int, kThreads, kItems>;
  __shared__ Sort::TempStorage storage;
  const int first = blockIdx.x * kTile;
  int items[kItems];
  cub::LoadDirectBlocked(threadIdx.x, values + first, items, n - first, 0x7fffffff);
  Sort(storage).SortBlockedToStriped(items);
  cub::StoreDirectStriped<kThreads>(threadIdx.x, results + first, items, n - first);
}

__global__ void scan_eights(int* results, const int* values, int n) {
  using Scan = cub::WarpScan<int, 8>;
  __shared__ Scan::TempStorage storage[kThreads / 8];
  for (int i = blockIdx.x * kTile + threadIdx.x; i < (blockIdx.x + 1) * kTile; i += kThreads) {
    int sum = i < n ? values[i] : 0;
    Scan(storage[threadIdx.x / 8]).InclusiveSum(sum, sum);
    if (i < n) results[i] = sum;
  }
}

__global__ void find_warp_maxima(int* results, const int* values, int n) {
  using Reduce = cub::WarpReduce<int>;
  __shared__ Reduce::TempStorage storage[kThreads / 32];
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32, end = min(n, int(blockIdx.x + 1) * kTile);
  for (int first = blockIdx.x * kTile + 32 * warp; first < end; first += kThreads) {
    const int count = min(end - first, 32), own = lane < count ? values[first + lane] : 1'000'000;
    const int most = Reduce(storage[warp])
                         .Reduce(
                             own, [](int a, int b) { return max(a, b); }, count);
    for (int i = 0; lane == 0 && i < count; ++i) results[first + i] = most;
  }
}
