// A line that a fault should name ends with a comment such as `// @label`.
#include <cooperative_groups.h>

#include <accy/memory.cuh>

namespace cg = cooperative_groups;

// ---- Bounds ----

__device__ int table[4];

// Whichever way `mistake` moves the access, it may well land in the other buffer.
__global__ void outside_buffer(int* y, const int* x, int mistake) {
  const int value = x[int(threadIdx.x) + min(mistake, 0)];  // @read_buffer
  y[threadIdx.x + max(mistake, 0)] = value;                 // @write_buffer
}

__global__ void outside_array(int* y, const int*, int mistake) {
  __shared__ int first[32], second[32];
  extern __shared__ int dynamic[];
  const int t = threadIdx.x;
  int own[4];
  for (int i = 0; i < 4; ++i) own[(i + t) % 4] = 1;
  first[t + (mistake == 1)] = 1;    // @static_shared
  second[t - (mistake == 2)] = 1;   // @before_shared
  dynamic[t + (mistake == 3)] = 1;  // @dynamic_shared
  __syncthreads();
  y[t] = first[31 - t] + second[31 - t] + dynamic[31 - t];
  y[t] += table[t % 4 + (mistake == 4)];       // @variable
  y[t] += own[t % 4 + 4096 * (mistake == 5)];  // @local
}

__global__ void misaligned(int* y, const int* x, int mistake) {
  __shared__ long long pairs[2];
  int* words = reinterpret_cast<int*>(pairs);
  const int4 four = *reinterpret_cast<const int4*>(x + (mistake == 1));                   // @vector
  atomicAdd(reinterpret_cast<unsigned long long*>(y + (mistake == 2)), four.y + four.w);  // @atomic
  *reinterpret_cast<volatile long long*>(words + (mistake == 3)) = four.x + four.z;       // @shared_pair
}

__global__ void write_input(int* y, int* x, int mistake) {
  (mistake == 1 ? x : y)[0] = 5;       // @store_input
  atomicAdd(mistake == 2 ? x : y, 1);  // @update_input
}

// ---- Shared memory ----

// Reverses twice, through one array.
__global__ void reverse(int* y, const int* x, int mistake) {
  __shared__ int staged[1024];
  const unsigned t = threadIdx.x, other = blockDim.x - 1 - t;
  staged[t] = x[t];  // @first_write
  if (mistake != 1) __syncthreads();
  const int value = staged[other];  // @first_read
  if (mistake != 2) __syncthreads();
  staged[t] = value + 1;  // @second_write
  __syncthreads();
  y[t] = staged[other];
}

__global__ void rotate_in_warp(int* y, const int* x, int mistake) {
  __shared__ int staged[32];
  staged[threadIdx.x] = x[threadIdx.x];  // @lane_write
  if (mistake == 0) __syncwarp();
  y[threadIdx.x] = staged[(threadIdx.x + 1) % 32];  // @lane_read
}

// All threads may store the same value, or update a word atomically.
__global__ void one_word(int* y, const int*, int mistake) {
  __shared__ int flag, count;
  if (threadIdx.x == 0) atomicExch(&count, 0);
  __syncthreads();
  flag = mistake == 0 ? 7 : threadIdx.x;  // @one_word
  atomicAdd(&count, 1);
  __syncthreads();
  y[threadIdx.x] = flag + count;
}

// The textbook reduction, from before __syncwarp.
__global__ void volatile_sum(int* y, const int* x, int) {
  __shared__ int sums[64];
  const unsigned t = threadIdx.x;
  sums[t] = x[t];
  __syncthreads();
  volatile int* v = sums;
  for (unsigned step = 32; t < 32 && step > 0; step /= 2) v[t] = v[t] + v[t + step];
  if (t == 0) *y = sums[0];
}

// Reading what was never written does no harm until the value has an effect.
__global__ void unwritten(int* y, const int* x, int mistake) {
  __shared__ int staged[32];
  const unsigned t = threadIdx.x;
  // The second block must not find what the first one left.
  if (t < 31 || blockIdx.x == 0) staged[t] = t;
  __syncthreads();
  const int value = static_cast<volatile int*>(staged)[31 - t];  // @unwritten
  int* out = y + blockIdx.x * 32 + t;
  *out = t > 0 || mistake == 1 ? value : 31;  // @stored
  if (mistake == 2) *out = x[value];          // @indexed
  if (mistake == 3 && value == 40) __trap();  // @tested
}

// ---- Collectives and barriers ----

__global__ void shuffle_from_outside(int* y, const int* x, int mistake) {
  const unsigned t = threadIdx.x;
  if (t >= 16) return;
  const int next = __shfl_down_sync(0xffff, x[t], 1);  // @shuffle
  if (t < 15 || mistake != 0) y[t] = next + 1;         // @shuffled
}

__global__ void misuse_warp(int* y, const int* x, int mistake) {
  const unsigned t = threadIdx.x;
  const bool is_odd = t == 39;
  if (is_odd && mistake == 1) {
    y[t] = __ballot_sync(~0U, x[t]);  // @ballot
  } else if (!is_odd || mistake != 2) {
    const unsigned mask = is_odd && mistake == 3 ? 0xff : is_odd && mistake == 4 ? 0xf : ~0U;
    y[t] = __shfl_sync(mask, x[t], 0);  // @stuck
  }
  __syncthreads();  // @after_warp
}

__global__ void two_barriers(int* y, const int*, int mistake) {
  if (threadIdx.x < 32 || mistake == 0) {
    y[threadIdx.x] = __syncthreads_count(1);  // @one_barrier
  } else {
    __syncthreads();  // @other_barrier
  }
}

__global__ void counted_barrier(int* y, const int*, int mistake) {
  asm volatile("bar.sync 1, %0;" ::"r"(64 + 32 * mistake));  // @counted
  y[threadIdx.x] = 1;
}

__global__ void leave_early(int* y, const int*, int) {
  if (threadIdx.x % 3 == 0) return;
  y[threadIdx.x] = __syncthreads_count(1) * 100 + __popc(__ballot_sync(~0U, 1));
}

// Lanes 8 to 15 take part in both.
__global__ void overlapping_masks(int* y, const int* x, int) {
  const unsigned t = threadIdx.x;
  int value = x[t];
  if (t < 16) value = __shfl_sync(0xffff, value, 3);
  if (t >= 8) value = __shfl_sync(0xffffff00, value, 8);
  y[t] = value;
}

__global__ void active_lanes(int* y, const int*, int) {
  if (threadIdx.x % 2 == 0) y[threadIdx.x] = __activemask();
}

// Each block's shared memory must outlast the barrier.
__global__ void sync_grid(int* y, const int*, int mistake) {
  __shared__ int own;
  if (blockIdx.x == 2 && mistake != 0) return;
  if (threadIdx.x == 0) atomicAdd(y + gridDim.x, own = 1 + blockIdx.x);
  cg::this_grid().sync();  // @grid_barrier
  if (threadIdx.x == 1) y[blockIdx.x] = y[gridDim.x] * 100 + own;
}

__global__ void read_neighbour(int* y, const int*, int mistake) {
  __shared__ int own;
  const cg::cluster_group cluster = cg::this_cluster();
  own = 10 + blockIdx.x;
  if (mistake != 1) cluster.sync();
  y[blockIdx.x] = *cluster.map_shared_rank(&own, cluster.block_rank() ^ 1);  // @neighbour
  if (mistake != 2) cluster.sync();
}

__global__ void produce(int* y) { y[threadIdx.x] = 5; }

__global__ void overlapping(int* y, const int* x, int mistake) {
  int value = x[threadIdx.x];
  if (mistake == 1) value += y[threadIdx.x];  // @early_read
  if (mistake == 2) y[threadIdx.x] = 0;       // @early_write
  accy::wait_for_previous_kernel();
  y[threadIdx.x] += value;
}

// ---- Ending a launch ----

__global__ void give_up(int*, const int*, int mistake) {
  const bool chosen = blockIdx.y == 1 && blockIdx.z == 0 && threadIdx.x == 5 && threadIdx.y == 1 && threadIdx.z == 0;
  __syncthreads();
  if (chosen && mistake == 1) __trap();  // @trap
  assert(!chosen || mistake != 2);       // @assert
}

__device__ __noinline__ int descend(int* y, int depth) {
  if (depth == 0) return 0;
  const int below = descend(y, depth - 1);  // @descend
  return *y = below + 1;
}

__global__ void recurse(int* y, const int*, int mistake) { descend(y, mistake == 0 ? 10 : -1); }

__global__ void __launch_bounds__(64) bounded(int* y, const int*, int) { y[threadIdx.x] = 1; }

__global__ void greet(int*, const int* x, int) {
  printf("%s %d %5.2f %llx %c%%\n", "lane", x[threadIdx.x], 0.5 * threadIdx.x, 1ULL << 40, 'a');
}

// ---- The order of threads ----

__global__ void number_threads(int* y, const int*, int) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  atomicAdd(y + ((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x, 1);
}

// The last element counts the tickets.
__global__ void take_ticket(int* y, const int*, int) {
  y[blockIdx.x * blockDim.x + threadIdx.x] = atomicAdd(y + gridDim.x * blockDim.x, 1);
}

// Each thread of the grid waits for the one after it. With a mistake, the last one never starts the chain, or traps.
__global__ void chain(int* y, const int*, int mistake) {
  volatile int* links = y;
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i + 1 == gridDim.x * blockDim.x) {
    if (mistake == 2) __trap();  // @broken_chain
    links[i] = mistake == 0;
    return;
  }
  while (links[i + 1] == 0) continue;  // @poll
  links[i] = links[i + 1] + 1;
}

// ---- Loops ----

// nvcc gives both loops one header. Lane t retries t % 4 times in each round.
__global__ void retry_then_meet(int* y, const int* x, int) {
  int tries = 0, total = 0, round = 0;
#pragma unroll 1
  do {
#pragma unroll 1
    do ++tries;
    while (tries % (x[threadIdx.x] % 4 + 1) != 0);
    total += __popc(__ballot_sync(~0U, tries > 0));
  } while (++round < x[3]);
  y[threadIdx.x] = total;
}

// Even and odd lanes come to the shuffle in different rounds.
__global__ void meet_across_rounds(int* y, const int* x, int) {
#pragma unroll 1
  for (int round = 0; round < x[2]; ++round) {
    if ((round + threadIdx.x) % 2 == 0) y[threadIdx.x] = __shfl_xor_sync(~0U, threadIdx.x, 1);  // @across_rounds
  }
}

// A grid barrier made of a compare-and-swap, and then a semaphore.
__global__ void wait_by_atomics(int* y, const int*, int) {
  if (threadIdx.x == 0) {
    atomicAdd(y, 1);
    while (atomicCAS(y, gridDim.x, gridDim.x) != gridDim.x) continue;
  }
  __syncthreads();
  // Two waiters could keep each other out for ever, on a GPU too.
  if (blockIdx.x != 0 || threadIdx.x >= 2) return;
  while (atomicAdd(y + 1, 1) != 0) atomicSub(y + 1, 1);
  atomicAdd(y + 2, 1);
  atomicSub(y + 1, 1);
}

// ---- More memory ----

__global__ void use_heap(int* y, const int*, int mistake) {
  auto* words = static_cast<volatile int*>(malloc(4 * sizeof(int)));
  words[mistake == 1 ? 4 : 3] = threadIdx.x;  // @heap_write
  y[threadIdx.x] = words[3];
  free(const_cast<int*>(words) + (mistake == 2));  // @heap_free
}

__global__ void copy_padding(int* y, const int*, int) {
  struct alignas(16) Padded {
    int first;
    short second;
  };
  __shared__ Padded staged[32];
  staged[threadIdx.x].first = threadIdx.x;
  staged[threadIdx.x].second = 1;
  __syncwarp();
  reinterpret_cast<Padded*>(y)[threadIdx.x] = staged[threadIdx.x ^ 1];
}

// Both values are the same in every thread, so the host's compiler may pair them up.
__global__ void round_pair(int* y, const int*, int) {
  auto* values = reinterpret_cast<double*>(y);
  const int* seeds = y + 4;
  const double first = 0.1 + seeds[0], second = 0.2 + seeds[1];
  if (threadIdx.x != 0) return;
  values[0] = static_cast<float>(first);
  values[1] = static_cast<float>(second);
}
