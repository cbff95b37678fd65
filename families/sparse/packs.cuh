// Packs: a lane's few adjacent elements, moved in accesses of up to 16 bytes.
#pragma once

#include <accy/memory.cuh>
#include <accy/warp.cuh>

#include "rules.hpp"
#include "sizes.hpp"

namespace accy::sparse {

template <typename T, u32 Pack>
using Sums = Packet<Accumulator<T>, Pack>;

template <typename T>
ACCY_INLINE Accumulator<T> widen(T value) {
  return static_cast<Accumulator<T>>(value);
}

template <typename T>
ACCY_INLINE T narrow(Accumulator<T> sum) {
  return static_cast<T>(sum);
}

// The elements of a pack that one access moves.
template <typename T, u32 Pack>
inline constexpr u32 kAccessSize = Pack * sizeof(T) > 16 ? 16 / sizeof(T) : Pack;

template <u32 Pack, typename T>
ACCY_INLINE bool can_pack(const T* address) {
  return misalignment<kAccessSize<T, Pack> * sizeof(T)>(address) == 0;
}

// Evict-first, so that the matrix does not push x out of the caches. Needs can_pack(address).
template <u32 Pack, typename T>
ACCY_INLINE Packet<T, Pack> stream_pack(const T* address) {
  constexpr u32 kSize = kAccessSize<T, Pack>;
  Packet<T, kSize> accesses[Pack / kSize];
  ACCY_UNROLL
  for (u32 i = 0; i < Pack / kSize; ++i) accesses[i] = load_streaming(as_vectors<T, kSize>(address) + i);
  return bits_as<Packet<T, Pack>>(accesses);
}

// Rounds the first `count` sums and stores them, at any alignment.
template <typename T, u32 Pack>
ACCY_INLINE void store_pack(T* address, const Sums<T, Pack>& sums, u32 count = Pack) {
  constexpr u32 kSize = kAccessSize<T, Pack>;
  if (count >= Pack && can_pack<Pack>(address)) {
    ACCY_UNROLL
    for (u32 first = 0; first < Pack; first += kSize) {
      Packet<T, kSize> access;
      ACCY_UNROLL
      for (u32 i = 0; i < kSize; ++i) access[i] = narrow<T>(sums[first + i]);
      store_streaming(as_vectors<T, kSize>(address + first), access);
    }
  } else {
    ACCY_UNROLL
    for (u32 i = 0; i < Pack; ++i) {
      if (i < count) address[i] = narrow<T>(sums[i]);
    }
  }
}

// Adds up the lanes that lie a multiple of `stride` apart, within each aligned group of `width`. Both are powers of
// two, and the whole warp makes the call.
template <typename A, u32 Pack>
ACCY_INLINE void add_across_lanes(Packet<A, Pack>& sums, u32 stride, u32 width) {
  for (u32 distance = stride; distance < width; distance *= 2) {
    ACCY_UNROLL
    for (u32 i = 0; i < Pack; ++i) sums[i] += __shfl_xor_sync(kFullWarp, sums[i], distance);
  }
}

}  // namespace accy::sparse
