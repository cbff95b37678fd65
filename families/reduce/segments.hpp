// Finds and sums the segments of a block on the CPU: runs of equal keys, or a matrix's rows. Loads set the pace, and
// wide ones straddle cache lines, so the vectors are narrow on every processor.
#pragma once

#include "../compaction/compress.hpp"

namespace accy::reduce {

// What the arrays of bounds and sums need beyond their contents, since both are written in whole vectors.
inline constexpr u32 kSpareSegments = 16;

// Segment i has the terms from bounds[i] up to bounds[i + 1].
template <typename S>
struct Segments {
  u32 terms() const { return bounds[count]; }

  i32* bounds;
  u32 count;
  S* sums;
};

// Sets `bounds` to where each run of equal keys starts and the last one ends, and returns the number of runs. `count`
// is not 0. On the way it prefetches as many elements from `wanted_next` on, since two streams come faster than one.
template <typename K, typename Next>
ACCY_INLINE u32 find_runs(const K* keys, u32 count, i32* bounds, const Next* wanted_next) {
  constexpr hn::CappedTag<i32, 8> d;
  constexpr hn::CappedTag<simd::Lane<K>, 8> dk;
  constexpr size_t kLanes = hn::MaxLanes(d);
  size_t runs = 1;
  size_t k = 1;
  bounds[0] = 0;
  for (auto first = hn::Set(d, 1); kLanes > 1 && k + kLanes <= count; k += kLanes) {
    simd::prefetch(wanted_next, k);
    u32 starts = (1u << kLanes) - 1;
    for (size_t i = 0; i < kLanes; i += hn::MaxLanes(dk)) {
      const auto* const own = simd::as_lanes(keys) + k + i;
      starts ^= simd::bits_of(dk, hn::Eq(hn::LoadU(dk, own), hn::LoadU(dk, own - 1))) << i;
    }
    const auto places = hn::LoadU(hn::Rebind<u8, decltype(d)>{}, compaction::kCompressTable.lanes[starts]);
    hn::StoreU(hn::Add(first, hn::PromoteTo(d, places)), d, bounds + runs);
    runs += __builtin_popcount(starts);
    first = hn::Add(first, hn::Set(d, kLanes));
  }
  for (; k < count; ++k) {
    bounds[runs] = k;
    runs += keys[k] != keys[k - 1];
  }
  bounds[runs] = count;
  return runs;
}

template <typename S, u32 Lanes>
using NarrowTag = hn::CappedTag<S, smaller(Lanes, smaller<u32>(simd::kLanes<S>, 32 / sizeof(S)))>;

// Zeros the lanes from `count` on, which lies in [-16, 16]. Reading a mask is faster than making one.
template <typename D>
ACCY_INLINE hn::Vec<D> first_lanes(D d, hn::Vec<D> vector, i64 count) {
  using Word = hwy::MakeSigned<hn::TFromD<D>>;
  alignas(simd::kCacheLine) static constexpr Word kMasks[40] = {-1, -1, -1, -1, -1, -1, -1, -1,
                                                                -1, -1, -1, -1, -1, -1, -1, -1};
  return hn::And(vector, hn::BitCast(d, hn::LoadU(hn::RebindToSigned<D>{}, kMasks + 16 - count)));
}

// A vector whose lanes add up to the terms from `begin` up to `end`. It starts from +0.
template <u32 Width, typename D, typename Terms>
ACCY_INLINE hn::Vec<D> spread_sum(D d, i64 begin, i64 end, Terms terms_at) {
  constexpr i64 kLanes = hn::MaxLanes(D{});
  auto sum = hn::Zero(d);
  for (; end - begin > Width; begin += Width) {
    auto terms = terms_at(begin);
    for (i64 i = kLanes; i < Width; i += kLanes) terms = hn::Add(terms, terms_at(begin + i));
    sum = hn::Add(sum, terms);
  }
  for (i64 i = 0; i < Width; i += kLanes) sum = hn::Add(sum, first_lanes(d, terms_at(begin + i), end - begin - i));
  return sum;
}

// Gives each of `Count` segments an equal run of lanes. With one to a lane, that takes three operations a segment.
template <u32 Count, u32 Width, typename D, typename Terms>
ACCY_INLINE hn::Vec<D> fold_segments(D d, const i32* bounds, Terms terms_at) {
  // The functions that are unqualified here are missing from the one-lane target.
  if constexpr (Count > 1) {
    const auto low = fold_segments<Count / 2, Width>(d, bounds, terms_at);
    const auto high = fold_segments<Count / 2, Width>(d, bounds + Count / 2, terms_at);
    return hn::Add(ConcatEven(d, high, low), ConcatOdd(d, high, low));
  } else {
    const auto sum = spread_sum<Width>(hn::DFromV<decltype(terms_at(0))>{}, bounds[0], bounds[1], terms_at);
    if constexpr (same_type<decltype(sum), const hn::Vec<D>>) {
      return sum;
    } else {
      return hn::Add(LowerHalf(d, sum), UpperHalf(d, sum));
    }
  }
}

// terms_at(k) gives the terms from k on, as a vector of NarrowTag<S, Width>. It is asked for up to `Width` past the
// end, so that a segment of at most so many takes no branch.
template <u32 Width, typename S, typename Terms>
[[gnu::noinline]] void sum_segments(const Segments<S> segments, Terms terms_at) {
  constexpr NarrowTag<S, 16 / sizeof(S)> d;  // Moving lanes is slower beyond 16 bytes.
  constexpr u32 kTogether = hn::MaxLanes(d);
  for (size_t i = 1; i < kTogether; ++i) segments.bounds[segments.count + i] = segments.terms();
  for (size_t i = 0; i < segments.count; i += kTogether)
    hn::StoreU(fold_segments<kTogether, Width>(d, segments.bounds + i, terms_at), d, segments.sums + i);
}

}  // namespace accy::reduce
