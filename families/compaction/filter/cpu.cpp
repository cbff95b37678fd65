#include <accy/cpu.hpp>

#include "../compress.hpp"
#include "../predicate.hpp"

namespace accy::compaction {

// Calls store(survivors, their number, where they go) for each vector of a whole segment, and returns the total.
template <Predicate P, typename T, typename Store>
ACCY_INLINE size_t for_each_vector(T* dst, const T* data, size_t size, T threshold, Store store) {
  constexpr simd::Tag<T> d;
  const size_t ahead = 1024 / static_cast<u32>(size) * size;  // whole segments, to reach only lines that get written
  size_t total = 0;
  for (size_t line = 0; line < size; line += kLine<T>) {
    __builtin_prefetch(data + line + ahead);
    __builtin_prefetch(dst + total + ahead, 1);
#pragma GCC unroll 4
    for (size_t lane = 0; lane < kLine<T>; lane += simd::kLanes<T>) {
      const auto values = hn::LoadU(d, data + line + lane);
      const auto chosen = survives<P>(values, hn::Set(d, threshold));
      const size_t count = hn::CountTrue(d, chosen);
      store(compress(d, values, chosen), count, dst + total);
      total += count;
    }
  }
  return total;
}

template <Predicate P, typename T>
ACCY_INLINE size_t filter_segment(T* dst, const T* data, size_t size, T threshold) {
  constexpr simd::Tag<T> d;
  if constexpr (!HWY_MEM_OPS_MIGHT_FAULT) {
    return for_each_vector<P>(dst, data, size, threshold, [=](simd::Vec<T> survivors, size_t count, T* to) {
      hn::BlendedStore(survivors, hn::FirstN(d, count), d, to);
    });
  } else {
    // With no fast masked store, whole vectors are stored, and what the last ones overwrite is put back.
    u32 total = 0;
    for (size_t at = 0; at < size; ++at) total += survives<P>(data[at], threshold);
    const size_t saved_at = smaller<size_t>(total, size - simd::kLanes<T>);
    auto saved = hn::LoadU(d, dst + saved_at);
    for_each_vector<P>(dst, data, size, threshold,
                       [=](simd::Vec<T> survivors, size_t, T* to) { hn::StoreU(survivors, d, to); });
    if (total > saved_at) saved = hn::IfThenElse(hn::FirstN(d, total - saved_at), hn::LoadU(d, dst + saved_at), saved);
    hn::StoreU(saved, d, dst + saved_at);
    return total;
  }
}

template <Predicate P, typename T>
void filter(const cpu::Context& context, T* dst, const T* data, u32 extent, T threshold, u32 segment) {
  constexpr u32 kElementsPerTask = 1 << 17;
  const u32 whole_segments = extent / segment;
  context.parallel_ranges(whole_segments, kElementsPerTask / segment, [=](u64 first, u64 end, u32) {
    for (u64 s = first; s < end; ++s) {
      dst[extent + s] = static_cast<T>(filter_segment<P>(dst + s * segment, data + s * segment, segment, threshold));
    }
  });

  const u32 rest = whole_segments * segment;
  u32 count = 0;
  for (u32 at = rest; at < extent; ++at) {
    if (survives<P>(data[at], threshold)) dst[rest + count++] = data[at];
  }
  if (rest < extent) dst[extent + whole_segments] = static_cast<T>(count);
}

}  // namespace accy::compaction
