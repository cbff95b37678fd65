#include "../../scan/tile.cuh"
#include "../reduction.hpp"

namespace accy::reduce {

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
  using R = Reduction<O, T>;
  using Tile = scan::Tile<T, Vectors>;
  let_next_kernel_start();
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

// Takes one block, with a thread for every four partial results.
template <Op O, typename T>
__global__ void __launch_bounds__(1024) reduce_partials(T* dst, const PartialOf<O, T>* partials, u32 count) {
  using R = Reduction<O, T>;
  wait_for_previous_kernel();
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
