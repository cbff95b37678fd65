#include <accy/cpu.hpp>

#include "../compress.hpp"
#include "../predicate.hpp"

namespace accy::compaction {

// `size` is a multiple of the lanes. Whole vectors are stored, and what the last ones overwrite is put back.
template <Predicate P, typename T>
ACCY_INLINE size_t filter_vectors(T* dst, const T* data, size_t size, T threshold) {
  constexpr simd::Tag<T> d;
  constexpr size_t kLanes = simd::kLanes<T>;
  const auto thresholds = hn::Set(d, threshold);
  constexpr size_t kAhead = 1024;
  const size_t ahead = kAhead / size * size;
  size_t count = 0;
  for (size_t at = 0; at < size; at += kLanes) {
    __builtin_prefetch(data + at + kAhead);
    count += hn::CountTrue(d, survives<P>(hn::LoadU(d, data + at), thresholds));
  }
  const size_t kept_at = smaller(count, size - kLanes);
  const auto kept = hn::LoadU(d, dst + kept_at);
  T* next = dst;
  for (size_t at = 0; at < size; at += kLanes) {
    const auto values = hn::LoadU(d, data + at);
    __builtin_prefetch(next + ahead, 1);
    next += compress_store(values, survives<P>(values, thresholds), d, next);
  }
  hn::StoreU(
      count == kept_at ? kept : hn::IfThenElse(hn::FirstN(d, count - kept_at), hn::LoadU(d, dst + kept_at), kept), d,
      dst + kept_at);
  return count;
}

template <Predicate P, typename T>
void filter(const cpu::Context& context, T* dst, const T* data, u32 extent, T threshold, u32 segment) {
  constexpr u32 kElementsPerTask = 1 << 17;
  const u32 whole_segments = extent / segment;
  context.parallel_ranges(whole_segments, kElementsPerTask / segment, [=](u64 first, u64 end, u32) {
    for (u64 s = first; s < end; ++s) {
      dst[extent + s] = static_cast<T>(filter_vectors<P>(dst + s * segment, data + s * segment, segment, threshold));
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
