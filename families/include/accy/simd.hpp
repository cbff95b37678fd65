// Highway, for the one instruction set that the image is compiled for. At the baseline level a vector may have a
// single lane.
#pragma once

// With GCC on Arm, Highway 1.0 would prepare for dispatch by asking for the optional cryptographic instructions.
#ifdef __aarch64__
#define TOOLCHAIN_MISS_SYS_AUXV_H
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <accy/portable.hpp>

namespace accy {

namespace hn = hwy::HWY_NAMESPACE;

namespace simd {

inline constexpr u32 kCacheLine = 64;

// Highway knows 64-bit integers only as <stdint.h> spells them.
template <typename T>
using Lane = Conditional<same_type<T, i64>, int64_t, Conditional<same_type<T, u64>, uint64_t, T>>;

template <typename T>
ACCY_INLINE Lane<T>* as_lanes(T* address) {
  return reinterpret_cast<Lane<T>*>(address);
}

template <typename T>
ACCY_INLINE const Lane<T>* as_lanes(const T* address) {
  return reinterpret_cast<const Lane<T>*>(address);
}

// Capped, so that the lane count is a constant where vectors are scalable.
template <typename T>
using Tag = hn::CappedTag<Lane<T>, (HWY_HAVE_SCALABLE ? 16 : kCacheLine) / sizeof(T)>;

template <typename T>
using Vec = hn::Vec<Tag<T>>;

template <typename T>
inline constexpr u32 kLanes = hn::MaxLanes(Tag<T>{});

// Converts narrower lanes to those of `d`.
template <typename D, typename Narrow>
ACCY_INLINE hn::Vec<D> widened(D d, Narrow vector) {
  if constexpr (same_type<Narrow, hn::Vec<D>>) {
    return vector;
  } else {
    return hn::PromoteTo(d, vector);
  }
}

// The vector whose lane `i` is element(i). It suits conversions that the compiler vectorizes by itself.
template <typename T, typename Element>
ACCY_INLINE Vec<T> vector_of(Element element) {
  Lane<T> lanes[kLanes<T>];
  for (size_t i = 0; i < kLanes<T>; ++i) lanes[i] = element(i);
  return hn::LoadU(Tag<T>{}, lanes);
}

// The first `count` lanes from `address`, and zeros after them. Touches nothing beyond.
template <typename D>
ACCY_INLINE hn::Vec<D> load_first(D d, const hn::TFromD<D>* address, size_t count) {
#if HWY_MEM_OPS_MIGHT_FAULT || HWY_TARGET == HWY_SCALAR  // The scalar MaskedLoad reads its lane whatever the mask.
  hn::TFromD<D> lanes[hn::MaxLanes(D{})] = {};
  for (size_t i = 0; i < smaller(count, hn::MaxLanes(d)); ++i) lanes[i] = address[i];
  return hn::LoadU(d, lanes);
#else
  return hn::MaskedLoad(hn::FirstN(d, smaller(count, hn::Lanes(d))), d, address);
#endif
}

// Stores the first `count` lanes. Touches nothing beyond.
template <typename D>
ACCY_INLINE void store_first(hn::Vec<D> vector, D d, hn::TFromD<D>* address, size_t count) {
#if HWY_MEM_OPS_MIGHT_FAULT
  hn::TFromD<D> lanes[hn::MaxLanes(D{})];
  hn::StoreU(vector, d, lanes);
  for (size_t i = 0; i < smaller(count, hn::MaxLanes(d)); ++i) address[i] = lanes[i];
#else
  hn::BlendedStore(vector, hn::FirstN(d, smaller(count, hn::Lanes(d))), d, address);
#endif
}

// Stops the compiler from replacing a short loop with a string instruction, which is slow to start.
ACCY_INLINE void keep_as_loop() { asm volatile(""); }

// Takes any address. The hardware alone does not fetch far enough ahead for loops with much work per line.
template <typename T>
ACCY_INLINE void prefetch(const T* address, u64 elements_ahead = 0) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<u64>(address) + elements_ahead * sizeof(T)));
}

// Bit i is lane i, for up to 16 lanes.
template <typename D>
ACCY_INLINE u32 bits_of(D d, hn::Mask<D> mask) {
  u8 bytes[8] = {};
  hn::StoreMaskBits(d, mask, bytes);
  return bytes[0] | bytes[1] << 8;
}

template <typename D>
ACCY_INLINE hn::TFromD<D> sum_of_lanes(D d, hn::Vec<D> vector) {
  return hn::GetLane(hn::SumOfLanes(d, vector));
}

}  // namespace simd
}  // namespace accy
