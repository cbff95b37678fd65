// Ways in which threads work together. Each thread has one value, and the results start as zeros.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/ptx>

namespace cg = cooperative_groups;

constexpr int kThreads = 128;

__device__ int own_index() { return blockIdx.x * kThreads + threadIdx.x; }

__global__ void sum_sixteens(int* results, const int* values) {
  const auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  results[own_index()] = cg::reduce(tile, values[own_index()], cg::plus<int>());
}

// A tile of several warps meets in shared memory, which from sm_80 on is a part that the driver reserves.
__global__ void sum_two_warps(int* results, const int* values) {
  __shared__ cg::block_tile_memory<kThreads> memory;
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block(memory));
  results[own_index()] = cg::reduce(tile, values[own_index()], cg::plus<int>());
}

__global__ void rank_by_parity(int* results, const int* values) {
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  results[own_index()] = cg::binary_partition(warp, values[own_index()] % 2 != 0).thread_rank();
}

// Counts in results[0], with one atomic for the lanes that are here together.
__global__ void keep_odd(int* results, const int* values) {
  const int value = values[own_index()];
  if (value % 2 == 0) return;
  const cg::coalesced_group group = cg::coalesced_threads();
  int first = 0;
  if (group.thread_rank() == 0) first = atomicAdd(results, group.size());
  results[1 + group.shfl(first, 0) + group.thread_rank()] = value;
}

template <cuda::thread_scope Scope>
__device__ void add_under_lock(int& lock, int& total, int value) {
  const cuda::atomic_ref<int, Scope> is_held(lock);
  for (int expected = 0; !is_held.compare_exchange_weak(expected, 1, cuda::memory_order_acquire);) expected = 0;
  total += value;
  is_held.store(0, cuda::memory_order_release);
}

// All lanes of a warp compete for the block's lock, and then the blocks for the one in results[1].
__global__ void add_under_locks(int* results, const int* values) {
  __shared__ int lock, total;
  if (threadIdx.x == 0) lock = total = 0;
  __syncthreads();
  add_under_lock<cuda::thread_scope_block>(lock, total, values[own_index()]);
  __syncthreads();
  if (threadIdx.x == 0) add_under_lock<cuda::thread_scope_device>(results[1], results[0], total);
}

__global__ void find_extremes(int* results, const int* values) {
  using Atomic = cuda::atomic_ref<int, cuda::thread_scope_device>;
  const int value = values[own_index()];
  Atomic(results[0]).fetch_min(value, cuda::memory_order_relaxed);
  Atomic(results[1]).fetch_max(value, cuda::memory_order_acq_rel);
  Atomic(results[2]) ^= value;
}

// Plain reads that may be stale, while other threads update the same words.
__global__ void read_before_atomics(int* results, const int* values) {
  __shared__ int most;
  __shared__ unsigned products[2];
  if (threadIdx.x < 2) most = products[threadIdx.x] = 1;
  __syncthreads();
  const int value = values[own_index()];
  if (value > most) atomicMax(&most, value);
  unsigned* product = &products[value & 1];
  for (unsigned old = *product, expected = ~old; old != expected;) {
    expected = old;
    old = atomicCAS(product, expected, expected * (value | 1));
  }
  __syncthreads();
  results[own_index()] = threadIdx.x < 2 ? products[threadIdx.x] : most;
}

// Three times by 33 places.
__global__ void rotate_in_phases(int* results, const int* values) {
  __shared__ alignas(16) int tile[kThreads];
  using Barrier = cuda::barrier<cuda::thread_scope_block>;
  __shared__ alignas(Barrier) char storage[sizeof(Barrier)];  // a shared variable cannot have a constructor
  Barrier& barrier = *reinterpret_cast<Barrier*>(storage);
  if (threadIdx.x == 0) init(&barrier, kThreads);
  __syncthreads();
  cuda::memcpy_async(cg::this_thread_block(), tile, values + blockIdx.x * kThreads, sizeof tile, barrier);
  for (int round = 0; round < 3; ++round) {
    barrier.arrive_and_wait();
    const int value = tile[(threadIdx.x + 33) % kThreads];
    auto token = barrier.arrive();
    results[own_index()] = value;
    barrier.wait(static_cast<decltype(token)&&>(token));
    tile[threadIdx.x] = value;
  }
}

// Two warps pass the tile, a half at a time, to the other two, which reverse each half.
__global__ void hand_over(int* results, const int* values) {
  constexpr int kHalf = kThreads / 2, kFull = 1, kEmpty = 2;
  __shared__ int box[kHalf];
  const int own = threadIdx.x % kHalf;
  for (int round = 0; round < 2; ++round) {
    const int i = blockIdx.x * kThreads + round * kHalf + own;
    if (threadIdx.x < kHalf) {
      if (round == 1) asm volatile("bar.sync %0, %1;" ::"n"(kEmpty), "n"(kThreads) : "memory");
      box[own] = values[i];
      asm volatile("bar.arrive %0, %1;" ::"n"(kFull), "n"(kThreads) : "memory");
    } else {
      asm volatile("bar.sync %0, %1;" ::"n"(kFull), "n"(kThreads) : "memory");
      results[i] = box[kHalf - 1 - own];
      if (round == 0) asm volatile("bar.arrive %0, %1;" ::"n"(kEmpty), "n"(kThreads) : "memory");
    }
  }
}

// Of the block's 32 pieces of 16 bytes, piece p keeps its first p % 17 bytes.
__global__ void copy_prefixes(int* results, const int* values) {
#if __CUDA_ARCH__ < 800
  __trap();
#else
  __shared__ alignas(16) int tile[kThreads];
  tile[threadIdx.x] = -1;
  __syncthreads();
  if (threadIdx.x < 32) {
    const unsigned to = __cvta_generic_to_shared(&tile[4 * threadIdx.x]);
    const size_t from = __cvta_generic_to_global(&values[blockIdx.x * kThreads + 4 * threadIdx.x]);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(threadIdx.x % 17));
    asm volatile("cp.async.commit_group;\ncp.async.wait_group 0;" ::: "memory");
  }
  __syncthreads();
  results[own_index()] = tile[threadIdx.x];
#endif
}

// Reverses the tile. The barrier's one arrival comes first, so only the missing bytes hold the threads back.
__global__ void copy_in_bulk(int* results, const int* values) {
#if __CUDA_ARCH__ < 900
  __trap();
#else
  namespace ptx = cuda::ptx;
  __shared__ alignas(16) int tile[kThreads], reversed[kThreads];
  __shared__ cuda::std::uint64_t barrier;
  const unsigned bytes = sizeof tile, first = blockIdx.x * kThreads;
  if (threadIdx.x == 0) {
    ptx::mbarrier_init(&barrier, 1);
    ptx::fence_proxy_async();
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &barrier, bytes);
  }
  __syncthreads();
  if (threadIdx.x == 70)
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, tile, values + first, bytes, &barrier);
  while (!ptx::mbarrier_try_wait_parity(&barrier, 0)) {
  }
  reversed[threadIdx.x] = tile[kThreads - 1 - threadIdx.x];
  ptx::fence_proxy_async();
  __syncthreads();
  if (threadIdx.x == 0) {
    ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, results + first, reversed, bytes);
    ptx::cp_async_bulk_commit_group();
    ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
  }
#endif
}
