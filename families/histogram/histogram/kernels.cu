#include <accy/memory.cuh>
#include <accy/warp.cuh>

#include "../../scan/clear.cuh"
#include "../copies.cuh"
#include "bin_rule.hpp"
#include "sizes.hpp"

namespace accy::histogram {

// Like any number from `bins` on, this stands for a dropped value.
inline constexpr u32 kNoBin = ~0u;

template <bool Inclusive, u32 Threads, typename T>
ACCY_INLINE u32 own_bin(const T* data, u32 count, Axis<Real<T>> axis) {
  const u32 index = blockIdx.x * Threads + threadIdx.x;
  return index < count ? Rules<T, Inclusive>::bin_of(axis, data[index]) : kNoBin;
}

template <typename T, bool Inclusive, u32 Threads>
__global__ void __launch_bounds__(Threads)
    count_direct(i32* dst, const T* data, u32 bins, u32 count, Real<T> lo, Real<T> width) {
  follow_previous_kernel();
  const u32 bin = own_bin<Inclusive, Threads>(data, count, {bins, lo, width});
  if (bin < bins) atomicAdd(dst + bin, 1);
}

template <typename T, bool Inclusive, u32 Threads, u32 MaxBins>
__global__ void __launch_bounds__(Threads)
    count_per_block(i32* dst, const T* data, u32 bins, u32 count, Real<T> lo, Real<T> width) {
  follow_previous_kernel();
  __shared__ i32 counters[MaxBins];
  const u32 bin = own_bin<Inclusive, Threads>(data, count, {bins, lo, width});
  for (u32 i = threadIdx.x; i < bins; i += Threads) counters[i] = 0;
  __syncthreads();
  if (bin < bins) atomicAdd(counters + bin, 1);
  __syncthreads();
  for (u32 i = threadIdx.x; i < bins; i += Threads) {
    if (counters[i] != 0) atomicAdd(dst + i, counters[i]);
  }
}

// The values as aligned vectors that a row of blocks reads in tiles, and fewer than 32 loose values at the two ends.
template <typename T, u32 Loads>
class Input {
 public:
  ACCY_INLINE Input(const T* data, u32 count) : stride_(gridDim.x * blockDim.x) {
    const AlignedSplit<u32> split = split_aligned(data, count);
    vectors_ = as_vectors(data + split.head);
    vector_count_ = split.vectors;
    const u32 loose = threadIdx.x < split.head ? threadIdx.x : split.tail_begin + (threadIdx.x - split.head);
    has_loose_value = blockIdx.x == 0 && loose < count;
    loose_value = has_loose_value ? data[loose] : T{};
  }

  // Every thread of a block takes the same tiles, so the loop over them may hold barriers.
  ACCY_INLINE u32 first_tile() const { return blockIdx.x * blockDim.x; }
  ACCY_INLINE u32 next_tile(u32 tile) const { return tile + Loads * stride_; }
  ACCY_INLINE bool has_tile(u32 tile) const { return tile < vector_count_; }

  ACCY_INLINE bool has_vector(u32 tile, u32 load) const { return index(tile, load) < vector_count_; }
  ACCY_INLINE const Packet<T>* vector(u32 tile, u32 load) const { return vectors_ + index(tile, load); }

  bool has_loose_value;
  T loose_value;

 private:
  ACCY_INLINE u32 index(u32 tile, u32 load) const { return tile + load * stride_ + threadIdx.x; }

  const Packet<T>* vectors_;
  u32 vector_count_;
  u32 stride_;
};

template <typename T, u32 Loads, typename Rule, typename Tally>
ACCY_INLINE void tally_all(const Input<T, Loads>& input, Rule bin_of, Tally tally) {
  for (u32 tile = input.first_tile(); input.has_tile(tile); tile = input.next_tile(tile)) {
    Packet<T> values[Loads];
    ACCY_UNROLL
    for (u32 load = 0; load < Loads; ++load) {
      if (input.has_vector(tile, load)) values[load] = *input.vector(tile, load);
    }
    ACCY_UNROLL
    for (u32 load = 0; load < Loads; ++load) {
      if (!input.has_vector(tile, load)) break;
      ACCY_UNROLL
      for (const T value : values[load].items) tally(bin_of(value));
    }
  }
  if (input.has_loose_value) tally(bin_of(input.loose_value));
}

// Row y of the grid reads all the values, and counts those of bins [y * slice, (y + 1) * slice) in shared memory.
// A counter's `copies`, a power of two, lie side by side and the lanes share them out: with 32, each has its own bank.
// With `overwrite` a row is one block, and `dst` need not be cleared.
//
// For bytes there is one row, whose counters stand for values until they are added to dst.
template <typename T, bool Inclusive, u32 Loads>
__global__ void __launch_bounds__(1024) count_in_shared(i32* dst, const T* data, u32 bins, u32 count, Real<T> lo,
                                                        Real<T> width, u32 slice, u32 copies, bool overwrite) {
  follow_previous_kernel();
  using Rule = Rules<T, Inclusive>;
  constexpr bool kByValue = same_type<T, u8>;
  const Axis<Real<T>> axis{bins, lo, width};
  const u32 first_bin = blockIdx.y * slice;
  const u32 own_bins = kByValue ? kByteValues : smaller(slice, bins - first_bin);
  i32* const counters = dynamic_shared<i32>();
  const Input<T, Loads> input(data, count);

  const u32 counter_vectors = ceil_div(own_bins * copies + kSpareCounters, Packet<i32>::kSize);
  const Packet<i32> zeros{{0, 0, 0, 0}};  // NVRTC would load a plain {} from global memory
  for (u32 i = threadIdx.x; i < counter_vectors; i += blockDim.x) as_vectors(counters)[i] = zeros;
  if (kByValue && overwrite) {
    for (u32 bin = threadIdx.x; bin < bins; bin += blockDim.x) dst[bin] = 0;
  }
  __syncthreads();

  // Values of no bin or another row's go to the spare counters, which is cheaper than a branch. Offsets are in bytes.
  const u32 bin_bytes = copies * sizeof(i32);
  const u32 copy_offset = (threadIdx.x & (copies - 1)) * sizeof(i32);
  const u32 spare_offset = own_bins * bin_bytes + lane_id() * sizeof(i32);
  const auto tally = [&](u32 bin) {
    const u32 own = kByValue ? bin : bin - first_bin;
    const u32 offset = own < own_bins ? own * bin_bytes + copy_offset : spare_offset;
    atomicAdd(reinterpret_cast<i32*>(dynamic_shared<char>() + offset), 1);
  };
  if constexpr (kByValue) {
    tally_all(input, ByValue{}, tally);
  } else if (Rule::is_wide(axis)) {
    tally_all(input, typename Rule::Wide(axis), tally);
  } else {
    tally_all(input, typename Rule::Any(axis), tally);
  }
  __syncthreads();

  for (u32 bin = threadIdx.x; bin < own_bins; bin += blockDim.x) {
    const i32 total = add_copies(counters, bin, copies);
    if constexpr (kByValue) {
      const u32 binned = Rule::bin_of(axis, bin);
      if (total != 0 && binned < bins) atomicAdd(dst + binned, total);
    } else if (overwrite) {
      dst[first_bin + bin] = total;
    } else if (total != 0) {
      atomicAdd(dst + first_bin + bin, total);
    }
  }
}

// Barriers must separate nominate, tally and flush.
struct HotBins : CacheSlots {
  ACCY_INLINE static u32 slot_of(u32 bin) { return bin * 0x9E3779B1u >> (32 - kSlotBits); }

  ACCY_INLINE void clear() {
    for (u32 slot = threadIdx.x; slot < kSlots; slot += blockDim.x) {
      owners[slot] = kNoBin;
      counters[slot] = 0;
    }
  }

  ACCY_INLINE void nominate(u32 bin) { atomicExch(owners + slot_of(bin), bin); }

  ACCY_INLINE void tally(u32 bin, i32* dst) {
    const u32 slot = slot_of(bin);
    if (owners[slot] == bin) {
      atomicAdd(counters + slot, 1);
    } else {
      atomicAdd(dst + bin, 1);
    }
  }

  ACCY_INLINE void flush(i32* dst) {
    for (u32 slot = threadIdx.x; slot < kSlots; slot += blockDim.x) {
      if (counters[slot] == 0) continue;
      atomicAdd(dst + owners[slot], counters[slot]);
      counters[slot] = 0;
    }
  }
};

// For more bins than shared memory holds. Atomics on one address queue up in L2, so each thread nominates one of its
// values in every tile for the cache: a bin that is frequent enough to matter is all but sure to get a slot.
template <typename T, u32 Loads, typename Rule>
ACCY_INLINE void count_behind_cache(i32* dst, const Input<T, Loads>& input, u32 bins, Rule bin_of, HotBins& hot) {
  constexpr u32 kSize = Packet<T>::kSize;
  hot.clear();
  for (u32 tile = input.first_tile(); input.has_tile(tile); tile = input.next_tile(tile)) {
    Packet<T> values[Loads];
    ACCY_UNROLL
    for (u32 load = 0; load < Loads; ++load) {
      if (input.has_vector(tile, load)) values[load] = load_streaming(input.vector(tile, load));
    }
    Packet<u32, kSize> found[Loads];
    u32 nominee = kNoBin;
    ACCY_UNROLL
    for (u32 load = 0; load < Loads; ++load) {
      ACCY_UNROLL
      for (u32 i = 0; i < kSize; ++i) {
        found[load][i] = input.has_vector(tile, load) ? bin_of(values[load][i]) : kNoBin;
        if (threadIdx.x % (Loads * kSize) == load * kSize + i) nominee = found[load][i];
      }
    }
    __syncthreads();
    if (nominee < bins) hot.nominate(nominee);
    __syncthreads();
    ACCY_UNROLL
    for (u32 i = 0; i < Loads * kSize; ++i) {
      const u32 bin = found[i / kSize][i % kSize];
      if (bin < bins) hot.tally(bin, dst);
    }
    __syncthreads();
    hot.flush(dst);
  }
  const u32 loose_bin = input.has_loose_value ? bin_of(input.loose_value) : kNoBin;
  if (loose_bin < bins) atomicAdd(dst + loose_bin, 1);
}

template <typename T, bool Inclusive, u32 Loads>
__global__ void __launch_bounds__(1024)
    count_in_global(i32* dst, const T* data, u32 bins, u32 count, Real<T> lo, Real<T> width) {
  follow_previous_kernel();
  using Rule = Rules<T, Inclusive>;
  __shared__ HotBins hot;
  const Input<T, Loads> input(data, count);
  if (const Axis<Real<T>> axis{bins, lo, width}; Rule::is_wide(axis)) {
    count_behind_cache(dst, input, bins, typename Rule::Wide(axis), hot);
  } else {
    count_behind_cache(dst, input, bins, typename Rule::Any(axis), hot);
  }
}

}  // namespace accy::histogram
