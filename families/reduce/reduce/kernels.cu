#include "../../scan/tile.cuh"
#include "../reduction.hpp"

namespace accy::reduce {

// Combines `Count` values from get(first) on as a tree, so that few operations wait for each other.
template <typename R, u32 Count, typename Get>
ACCY_INLINE typename R::Partial combine_tree(Get get, u32 first = 0) {
  if constexpr (Count == 1) {
    return get(first);
  } else {
    const auto lower = combine_tree<R, Count / 2>(get, first);
    return typename R::Combine{}(lower, combine_tree<R, Count - Count / 2>(get, first + Count / 2));
  }
}

// Gives the first warp the result, in a block of any whole number of warps.
template <typename R>
ACCY_INLINE typename R::Partial combine_threads(typename R::Partial own) {
  __shared__ typename R::Partial of_warps[kWarpSize];
  constexpr typename R::Combine combine;
  own = warp_reduce(own, combine);
  if (blockDim.x == kWarpSize) return own;
  if (lane_id() == 0) of_warps[warp_id()] = own;
  __syncthreads();
  if (warp_id() != 0) return own;
  return warp_reduce(lane_id() < blockDim.x / kWarpSize ? of_warps[lane_id()] : R::kIdentity, combine);
}

// The blocks take the tiles in turn, so the order of a sum follows from the launch's shape alone. A lone block writes
// `dst`, and several write `partials`.
template <Op O, typename T, u32 MaxThreads, u32 Vectors>
__global__ void __launch_bounds__(MaxThreads, resident_blocks(MaxThreads, 1024))
    reduce_tiles(T* dst, PartialOf<O, T>* partials, const T* data, const T* other, u64 extent, u32 tiles) {
  follow_previous_kernel();
  using R = Reduction<O, T>;
  using Tile = scan::Tile<T, Vectors>;
  const T padding = R::result(R::kIdentity);
  PartialOf<O, T> partial = R::kIdentity;
  for (u32 index = blockIdx.x; index < tiles; index += gridDim.x) {
    const Tile values(data, extent, index, padding, false);
    const Tile others = O == Op::dot ? Tile(other, extent, index, padding, false) : values;
    ACCY_UNROLL
    for (u32 v = 0; v < Vectors; ++v) {
      ACCY_UNROLL
      for (u32 i = 0; i < Tile::kWidth; ++i) {
        partial = typename R::Combine{}(partial, R::term(values.vectors[v][i], others.vectors[v][i]));
      }
    }
  }
  partial = combine_threads<R>(partial);
  if (threadIdx.x != 0) return;
  if (gridDim.x == 1) {
    *dst = R::result(partial);
  } else {
    partials[blockIdx.x] = partial;
  }
}

// For an input so short that latency is all of its time. So the block has a fixed size, and nothing precedes the loads.
// Shuffles are slow: the warps meet lane by lane, and only the first combines its lanes. The bound of one block
// leaves it the registers to read them all at once.
template <Op O, typename T, u32 Threads, u32 Items>
__global__ void __launch_bounds__(Threads, 1) reduce_short(T* dst, const T* data, const T* other, u32 extent) {
  follow_previous_kernel();
  using R = Reduction<O, T>;
  __shared__ PartialOf<O, T> of_threads[Threads];
  const T padding = R::result(R::kIdentity);
  T values[Items], others[Items];
  ACCY_UNROLL
  for (u32 i = 0; i < Items; ++i) {
    const bool is_there = threadIdx.x + i * Threads < extent;
    values[i] = is_there ? (data + threadIdx.x)[i * Threads] : padding;
    others[i] = is_there && O == Op::dot ? (other + threadIdx.x)[i * Threads] : padding;
  }
  PartialOf<O, T> own = R::kIdentity;
  ACCY_UNROLL
  for (u32 i = 0; i < Items; ++i) own = typename R::Combine{}(own, R::term(values[i], others[i]));
  of_threads[threadIdx.x] = own;
  __syncthreads();
  if (warp_id() != 0) return;
  const auto of_lane =
      combine_tree<R, Threads / kWarpSize>([](u32 warp) { return of_threads[warp * kWarpSize + threadIdx.x]; });
  const auto partial = warp_reduce(of_lane, typename R::Combine{});
  const T result = R::result(partial);
  if (threadIdx.x == 0) *dst = result;
}

// Takes one block, with a thread for every four partial results.
template <Op O, typename T>
__global__ void __launch_bounds__(1024) reduce_partials(T* dst, const PartialOf<O, T>* partials, u32 count) {
  follow_previous_kernel();
  using R = Reduction<O, T>;
  PartialOf<O, T> partial = R::kIdentity;
  ACCY_UNROLL
  for (u32 i = 0; i < 4; ++i) {
    const u32 at = i * blockDim.x + threadIdx.x;
    partial = typename R::Combine{}(partial, at < count ? partials[at] : R::kIdentity);
  }
  partial = combine_threads<R>(partial);
  if (threadIdx.x == 0) *dst = R::result(partial);
}

}  // namespace accy::reduce
