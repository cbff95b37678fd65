// Correct kernels give the right results, in any order of threads and blocks.
#include <cooperative_groups.h>
#include <cuda_bf16.h>

#include <algorithm>
#include <thread>

#include "launcher.hpp"

extern constinit __shared__ unsigned char accy_dynamic_shared[];

namespace {

namespace cg = cooperative_groups;
using Ints = std::vector<int>;

template <typename Function>
Ints tabulate(int count, Function function) {
  Ints values(count);
  for (int index = 0; index < count; ++index) values[index] = static_cast<int>(function(index));
  return values;
}

// Runs the kernel in each order, and checks that element i of its output is expected(i).
template <auto Kernel, typename Expected, typename... Arguments>
void check_output(Launch launch, int count, Expected expected, Arguments... arguments) {
  for (const uint64_t seed : kSeeds) {
    CAPTURE(seed);
    launch.seed = seed;
    Ints out(count);
    CHECK_RUNS(launch.run<Kernel>(out.data(), arguments...));
    CHECK((out == tabulate(count, expected)));
  }
}

struct Offsets {
  Offsets(char first, double second) : small(first), large(second) {}
  char small;
  double large;
};

__global__ void add_rank(int* out, bool wait, const __grid_constant__ Offsets offsets, int4 vector) {
  if (wait) __syncthreads();
  const int rank = static_cast<int>(cg::this_grid().thread_rank());
  atomicAdd(out + rank, rank + offsets.small + static_cast<int>(offsets.large) + vector.w);
}

TEST_CASE("every thread of a three-dimensional grid runs once, with its parameters") {
  for (const bool wait : {false, true}) {
    check_output<add_rank>(
        {.grid = {5, 3, 7}, .block = {7, 3, 2}, .strict = wait, .workers = 3}, 105 * 42, [](int i) { return i + 321; },
        wait, Offsets(1, 20.0), make_int4(0, 0, 0, 300));
  }
}

__global__ void take_turn(int* out, int* turns) { out[blockIdx.x * blockDim.x + threadIdx.x] = atomicAdd(turns, 1); }

TEST_CASE("a seed shuffles threads and blocks, the same way each time") {
  const auto order = [](unsigned blocks, unsigned threads, uint64_t seed) {
    Ints out(blocks * threads);
    int turns = 0;
    CHECK_RUNS(Launch{.grid = blocks, .block = threads, .seed = seed}.run<take_turn>(out.data(), &turns));
    return out;
  };
  for (const uint2 shape : {uint2{1, 100}, uint2{100, 1}}) {
    CHECK(std::ranges::is_sorted(order(shape.x, shape.y, 0)));
    CHECK(!std::ranges::is_sorted(order(shape.x, shape.y, 1)));
    CHECK((order(shape.x, shape.y, 1) == order(shape.x, shape.y, 1)));
    CHECK((order(shape.x, shape.y, 1) != order(shape.x, shape.y, 2)));
  }
}

__global__ void rotate(int* out) {
  __shared__ int values[1024];
  int value = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  for (int step = 0; step < 3; ++step) {
    values[threadIdx.x] = value;
    __syncthreads();
    value = values[(threadIdx.x + 1) % blockDim.x];
    __syncthreads();
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

TEST_CASE("barriers order shared memory, for any block size") {
  for (const int threads : {1, 31, 32, 33, 1024, 100}) {
    check_output<rotate>({.grid = 4, .block = threads, .workers = 2}, 4 * threads,
                         [=](int i) { return i / threads * threads + (i + 3) % threads; });
  }
}

__global__ void count_survivors(int* out) {
  if (threadIdx.x < 5 || threadIdx.x >= 90 || (threadIdx.x >= 32 && threadIdx.x < 64)) return;
  const int odd = __syncthreads_count(static_cast<int>(threadIdx.x % 2));
  const int lanes = __popc(__ballot_sync(~0U, 1));
  const int right = __syncthreads_and(threadIdx.x >= 5) + !__syncthreads_and(threadIdx.x > 5) +
                    __syncthreads_or(threadIdx.x == 89) + !__syncthreads_or(threadIdx.x == 90);
  out[threadIdx.x] = odd * 1000 + lanes * 10 + right;
}

TEST_CASE("threads that have exited count as arrived") {
  check_output<count_survivors>({.block = 100}, 100, [](int i) {
    return i >= 5 && i < 32 ? 27274 : i >= 64 && i < 90 ? 27264 : 0;
  });
}

__global__ void shuffle(int* out, int operand, int width) {
  const int lane = static_cast<int>(threadIdx.x);
  out[lane] = __shfl_sync(~0U, static_cast<short>(lane), operand + lane, width);
  out[32 + lane] = static_cast<int>(__shfl_up_sync(~0U, static_cast<long long>(lane) << 40, operand, width) >> 40);
  out[64 + lane] = static_cast<int>(__shfl_down_sync(~0U, static_cast<double>(lane), operand, width));
  out[96 + lane] = __half2int_rn(__shfl_xor_sync(~0U, __int2half_rn(lane), operand, width));
}

TEST_CASE("shuffles keep to their segments") {
  for (int width = 1; width <= 32; width *= 2) {
    for (const int operand : {0, 1, 5, 16, 31}) {
      const auto expected = [=](int i) {
        const int lane = i % 32, offset = lane % width;
        const int sources[] = {lane - offset + (operand + lane) % width, offset >= operand ? lane - operand : lane,
                               offset + operand < width ? lane + operand : lane,
                               (lane ^ operand) / width <= lane / width ? lane ^ operand : lane};
        return sources[i / 32];
      };
      check_output<shuffle>({.block = 32}, 128, expected, operand, width);
    }
  }
}

// The even and the odd lanes work apart.
__global__ void vote_and_reduce(int* out) {
  const int lane = static_cast<int>(threadIdx.x);
  const unsigned mask = 0x55555555U << lane % 2;
  int equal = 0;
  const unsigned results[] = {__ballot_sync(mask, lane < 8),
                              static_cast<unsigned>(__any_sync(mask, lane == 3)),
                              static_cast<unsigned>(__all_sync(mask, lane != 3)),
                              static_cast<unsigned>(__uni_sync(mask, lane == 4)),
                              __match_any_sync(mask, static_cast<unsigned long long>(lane / 8) << 32),
                              __match_all_sync(mask, lane == 3, &equal),
                              static_cast<unsigned>(equal),
                              static_cast<unsigned>(__reduce_add_sync(mask, -lane)),
                              static_cast<unsigned>(__reduce_min_sync(mask, lane - 4)),
                              __reduce_min_sync(mask, lane - 4U),
                              static_cast<unsigned>(__reduce_max_sync(mask, lane - 4)),
                              __reduce_max_sync(mask, lane - 4U),
                              __reduce_and_sync(mask, lane),
                              __reduce_or_sync(mask, lane),
                              __reduce_xor_sync(mask, 3U << lane / 2)};
  for (int index = 0; index < 15; ++index) out[index * 32 + lane] = static_cast<int>(results[index]);
}

TEST_CASE("votes, matches and reductions cover their masks") {
  check_output<vote_and_reduce>({.block = 32}, 15 * 32, [](int i) {
    const long lane = i % 32, odd = i % 2, mask = 0x55555555L << odd;
    const long results[] = {mask & 0xff,
                            odd,
                            1 - odd,
                            odd,
                            mask & 0xffL << lane / 8 * 8,
                            odd != 0 ? 0 : mask,
                            1 - odd,
                            -240 - 16 * odd,
                            odd - 4,
                            odd,
                            26 + odd,
                            odd - 2,
                            odd,
                            30 + odd,
                            0x10001};
    return results[i / 32];
  });
}

// Lane 1 keeps lane 0 waiting while it meets lane 2. The two calls of a shuffle meet too, as on a GPU.
__global__ void chain_masks(int* out) {
  int value = static_cast<int>(threadIdx.x);
  if (threadIdx.x >= 1) value = __shfl_sync(6, value, 2);
  if (threadIdx.x == 0) value = __shfl_sync(3, value, 1);
  if (threadIdx.x == 1) value = __shfl_sync(3, value, 0);
  out[threadIdx.x] = value;
}

TEST_CASE("collectives with overlapping masks take turns") {
  check_output<chain_masks>({.block = 3}, 3, [](int i) { return i == 1 ? 0 : 2; });
}

__global__ void find_active(int* out) {
  if (threadIdx.x % 4 == 0) out[threadIdx.x] = static_cast<int>(__activemask());
  if (threadIdx.x % 4 == 1) out[threadIdx.x] = static_cast<int>(__activemask());
  __syncthreads();
}

TEST_CASE("__activemask gives the lanes on the same branch") {
  check_output<find_active>({.block = 40}, 40,
                            [](int i) { return i % 4 > 1 ? 0 : (i < 32 ? 0x11111111 : 0x11) << i % 4; });
}

struct Totals {
  int sum, difference, least = 99, most, lock, guarded;
  unsigned up, down, all = ~0U, any, toggled;
  unsigned long long wide;
  long long wide_least;
  float single;
  double twice;
  float4 vector;
  __half2 halves{0, 0};
  __nv_bfloat16 brain = 0;
};

__global__ void contend(Totals* totals) {
  const int rank = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  atomicAdd(&totals->sum, 2);
  atomicSub_system(&totals->difference, 1);
  atomicMin(&totals->least, rank - 7);
  atomicMax(&totals->most, rank);
  atomicInc(&totals->up, 6);
  atomicDec(&totals->down, 6);
  atomicAnd(&totals->all, ~(1U << rank % 8));
  atomicOr(&totals->any, 1U << rank % 8);
  atomicXor(&totals->toggled, rank + 1);
  atomicAdd(&totals->wide, 1ULL << 32);
  atomicMin(&totals->wide_least, -rank);
  atomicAdd(&totals->single, 1);
  atomicAdd(&totals->twice, 0.5);
  atomicAdd(&totals->vector, make_float4(1, 2, 3, 4));
  if (threadIdx.x != 0) return;
  atomicAdd(&totals->halves, __floats2half2_rn(1, 2));
  atomicAdd(&totals->brain, 1.0F);
  while (atomicCAS(&totals->lock, 0, 1) != 0) __nanosleep(1);
  ++totals->guarded;
  atomicExch(&totals->lock, 0);
}

TEST_CASE("atomics lose nothing between workers") {
  constexpr int kThreads = 256 * 1024;
  Totals totals{};
  CHECK_RUNS(Launch{.grid = 256, .block = 1024, .workers = 4}.run<contend>(&totals));
  CHECK(totals.sum == 2 * kThreads);
  CHECK(totals.difference == -kThreads);
  CHECK((totals.least == -7 && totals.most == kThreads - 1 && totals.wide_least == 1 - kThreads));
  CHECK((totals.up == kThreads % 7 && totals.down == 7 - kThreads % 7));
  CHECK((totals.all == ~0xffU && totals.any == 0xff && totals.toggled == kThreads));
  CHECK(totals.wide == (1ULL << 32) * kThreads);
  CHECK((totals.single == kThreads && totals.twice == kThreads * 0.5 && totals.vector.w == 4 * kThreads));
  CHECK((totals.halves == __half2(256, 512) && totals.brain == 256));
  CHECK(totals.guarded == 256);
}

// Each warp waits for the next, in a way of its own.
__global__ void spin_in_turn(int* out) {
  __shared__ int turn;
  volatile int& watched = turn;
  const int warp = static_cast<int>(threadIdx.x / 32);
  turn = 5;
  __syncthreads();
  while (warp == 0 && watched != 0) __nanosleep(10);
  while (warp == 1 && atomicAdd(&turn, 0) != 1) continue;
  while (warp == 2 && watched != 2) __threadfence_block();
  while (warp == 3 && __any_sync(~0U, watched != 3) != 0) continue;
  while (warp == 4 && atomicCAS(&turn, -9, 0) != 4) continue;
  out[threadIdx.x] = watched;
  __syncwarp();
  if (threadIdx.x % 32 == 0) --turn;
}

TEST_CASE("spin loops let the other threads run") {
  check_output<spin_in_turn>({.block = 192}, 192, [](int i) { return i / 32; });
}

// The first ticket's holder waits for three more to be taken, so those blocks find it unfinished.
__global__ void look_back(int* out) {
  int* tickets = out + 64;
  if (threadIdx.x == 0) {
    const int ticket = atomicAdd(tickets, 1);
    while (ticket == 0 && atomicAdd(tickets, 0) < 4) __nanosleep(10);
    int before = 0;
    while (ticket != 0 && (before = atomicAdd(out + ticket - 1, 0)) == 0) __nanosleep(10);
    atomicExch(out + ticket, before + ticket + 1);
  }
  __syncthreads();
}

TEST_CASE("blocks on concurrent workers can wait for each other") {
  check_output<look_back>({.grid = 64, .block = 64, .workers = 4}, 65,
                          [](int i) { return i == 64 ? 64 : (i + 1) * (i + 2) / 2; });
}

__global__ void use_tiles(int* out) {
  const cg::thread_block block = cg::this_thread_block();
  const cg::thread_block_tile<8> tile = cg::tiled_partition<8>(cg::tiled_partition<32>(block));
  const int rank = static_cast<int>(block.thread_rank());
  out[rank] = cg::reduce(tile, rank, cg::plus<int>());
  out[64 + rank] = cg::exclusive_scan(tile, 2);
  out[128 + rank] = static_cast<int>(tile.shfl_xor(make_double3(0, 0, rank), 1).z);
  out[192 + rank] = static_cast<int>(tile.ballot(rank % 8 >= 6) + cg::tiled_partition(block, 16).meta_group_rank());
  const cg::coalesced_group side = cg::binary_partition(tile, rank % 2 == 1);
  out[256 + rank] = side.shfl_down(rank, 1) * 10 + static_cast<int>(side.thread_rank());
  cg::sync(cg::thread_group(block));
}

TEST_CASE("cooperative groups divide a block") {
  check_output<use_tiles>({.block = {16, 4}}, 320, [](int i) {
    const int rank = i % 64;
    const int results[] = {rank / 8 * 64 + 28, rank % 8 * 2, rank ^ 1, 0xc0 + rank / 16,
                           (rank % 8 < 6 ? rank + 2 : rank) * 10 + rank % 8 / 2};
    return results[i / 64];
  });
}

__global__ void pass_around_grid(int* out) {
  __shared__ int own;
  const cg::grid_group grid = cg::this_grid();
  own = out[blockIdx.x] = static_cast<int>(blockIdx.x);
  grid.sync();
  const int next = out[(blockIdx.x + 1) % gridDim.x];
  grid.sync();
  out[blockIdx.x] = own * 100 + next;
}

TEST_CASE("a cooperative grid's blocks are alive at once, each with its own shared memory") {
  for (const unsigned cluster : {1, 3}) {
    check_output<pass_around_grid>({.grid = 9, .block = 40, .cluster = cluster, .cooperative = true}, 9,
                                   [](int i) { return i * 100 + (i + 1) % 9; });
  }
}

__global__ void pass_around_cluster(int* out) {
  __shared__ int fixed;
  int* dynamic = reinterpret_cast<int*>(accy_dynamic_shared);
  const cg::cluster_group cluster = cg::this_cluster();
  const int block = static_cast<int>(cg::this_grid().block_rank());
  fixed = *dynamic = block;
  cluster.sync();
  const int rank = static_cast<int>(cluster.block_rank());
  out[block] = *cluster.map_shared_rank(&fixed, rank ^ 1) * 100 + *cluster.map_shared_rank(dynamic, rank ^ 2);
  cluster.sync();
}

TEST_CASE("a cluster's blocks read each other's shared memory") {
  check_output<pass_around_cluster>({.grid = {4, 6}, .block = 33, .cluster = {2, 2}, .shared_bytes = 4, .workers = 8},
                                    24, [](int i) { return (i ^ 1) * 100 + (i ^ 4); });
}

TEST_CASE("several threads launch at once") {
  std::vector<std::thread> callers;
  for (const int threads : {50, 64, 200, 333}) {
    callers.emplace_back([=] {
      check_output<rotate>({.grid = 20, .block = threads, .workers = 2}, 20 * threads,
                           [=](int i) { return i / threads * threads + (i + 3) % threads; });
    });
  }
  for (std::thread& caller : callers) caller.join();
}

}  // namespace
