// Prefix sums on the CPU. Vectors and chunks each add the last sum before them, so sums in f64 are nested as nested.cuh
// describes.
#pragma once

#include <accy/write.hpp>

#include "chain.hpp"
#include "lanes.hpp"
#include "wrapping.hpp"

namespace accy::scan {

// Writes the chunk's own inclusive sums after a zero, and returns the last.
template <typename T, typename S>
S scan_chunk(const Chunk<T> chunk, S* sums) {
  constexpr simd::Tag<S> d;
  constexpr hn::Rebind<T, simd::Tag<S>> terms_tag;
  auto carry = hn::Zero(d);
  const auto add = [&](auto terms, size_t at) {
    const auto scanned = scan_lanes(d, simd::widened(d, terms));
    hn::Store(hn::Add(carry, scanned), d, sums + at);
    carry = hn::Add(carry, last_lane(d, scanned));
  };
  size_t at = 0;
  for (; at + simd::kLanes<T> <= chunk.size; at += simd::kLanes<T>) {
    chunk.prefetch_first_half(at);
    for (size_t i = 0; i < simd::kLanes<T>; i += simd::kLanes<S>)
      add(hn::LoadU(terms_tag, chunk.data + at + i), at + i);
  }
  for (; at < chunk.size; at += simd::kLanes<S>) add(simd::load_first(terms_tag, chunk.data + at, chunk.size - at), at);
  sums[-1] = S{};
  return sums[chunk.size - 1];
}

// A vector of `carry + sums[i]`, each rounded to T.
template <typename T, typename S>
ACCY_INLINE simd::Vec<T> add_carry(S carry, const S* sums) {
  constexpr simd::Tag<S> ds;
  const auto from = [=](size_t at) { return hn::Add(hn::Set(ds, carry), hn::LoadU(ds, sums + at)); };
  if constexpr (same_type<T, S>) {
    return from(0);
  } else {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128  // Their DemoteTo stops short of infinity.
    return simd::vector_of<T>([=](size_t lane) { return static_cast<T>(carry + sums[lane]); });
#else
    constexpr simd::Tag<T> d;
    constexpr hn::Half<simd::Tag<T>> half;
    return hn::Combine(d, hn::DemoteTo(half, from(simd::kLanes<S>)), hn::DemoteTo(half, from(0)));
#endif
  }
}

// `dst` may be `data`.
template <bool Exclusive, typename T, typename Accumulator>
void prefix_sum(const cpu::Context& context, T* dst, const T* data, u64 extent) {
  using Term = simd::Lane<Wrapping<T>>;
  using S = simd::Lane<Wrapping<Accumulator>>;
  const bool stream = dst != data && extent * sizeof(T) >= simd::kStreamFromBytes;
  const auto write = [=](const Chunk<Term> chunk, const S* sums, S before, S) {
    simd::write_range(reinterpret_cast<Term*>(dst) + chunk.begin, chunk.size, stream, [=](size_t at) {
      chunk.prefetch_second_half(at);
      return add_carry<Term>(before, sums + at - Exclusive);
    });
  };
  for_each_chunk<S, S>(context, reinterpret_cast<const Term*>(data), extent, scan_chunk<Term, S>, write);
}

}  // namespace accy::scan
