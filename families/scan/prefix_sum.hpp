// Prefix sums on the CPU.
#pragma once

#include <accy/write.hpp>

#include "chain.hpp"
#include "lanes.hpp"
#include "wrapping.hpp"

namespace accy::scan {

// Writes the chunk's own inclusive sums after a zero, and returns the last.
template <typename S>
S scan_chunk(const Chunk<S> chunk, S* sums) {
  constexpr simd::Tag<S> d;
  constexpr size_t kLanes = simd::kLanes<S>;
  auto carry = hn::Zero(d);
  const auto add = [&](simd::Vec<S> terms, size_t at) {
    const auto scanned = scan_lanes(d, terms);
    hn::Store(hn::Add(carry, scanned), d, sums + at);
    carry = hn::Add(carry, last_lane(d, scanned));
  };
  size_t at = 0;
  for (; at + kLanes <= chunk.size; at += kLanes) {
    chunk.prefetch_first_half(at);
    add(hn::LoadU(d, chunk.data + at), at);
  }
  add(simd::load_first(d, chunk.data + at, chunk.size - at), at);
  sums[-1] = S{};
  return sums[chunk.size - 1];
}

// `dst` may be `data`.
template <bool Exclusive, typename T>
void prefix_sum(const cpu::Context& context, T* dst, const T* data, u64 extent) {
  using S = typename Wrapping<T>::Type;
  const bool stream = dst != data && extent * sizeof(T) >= simd::kStreamFromBytes;
  const auto add_carry = [=](const Chunk<S> chunk, const S* sums, S before, S) {
    constexpr simd::Tag<S> d;
    const auto carry = hn::Set(d, before);
    simd::write_range(reinterpret_cast<S*>(dst) + chunk.begin, chunk.size, stream, [=](size_t at) {
      chunk.prefetch_second_half(at);
      return hn::Add(carry, hn::LoadU(d, sums + at - Exclusive));
    });
  };
  for_each_chunk<S, S>(context, reinterpret_cast<const S*>(data), extent, scan_chunk<S>, add_carry);
}

}  // namespace accy::scan
