#include <accy/write.hpp>

#include "../../scan/chain.hpp"
#include "../compress.hpp"
#include "../predicate.hpp"

namespace accy::compaction {

// Which elements of type T survive. `tested` is the elements themselves, or their mask.
template <Predicate P, typename T>
struct Test {
  ACCY_INLINE bool keeps(u64 at) const {
    return survives<P, Tested<P, T>>(tested[at], static_cast<Tested<P, T>>(threshold));
  }

  // Of the elements from `at` on, as a mask for `d`, which has as many lanes as a vector of T.
  template <typename D>
  ACCY_INLINE hn::Mask<D> keeps(D d, u64 at) const {
    if constexpr (P == Predicate::mask) {
      constexpr hn::RebindToUnsigned<D> du;
      const auto flags =
          simd::widened(du, simd::widened(hn::Rebind<u32, D>{}, hn::LoadU(hn::Rebind<u8, D>{}, tested + at)));
      return hn::RebindMask(d, survives<P>(flags, hn::Zero(du)));
    } else {
      constexpr simd::Tag<T> dt;
      return hn::RebindMask(d, survives<P>(hn::LoadU(dt, simd::as_lanes(tested + at)), hn::Set(dt, threshold)));
    }
  }

  const Tested<P, T>* tested;
  T threshold;
};

// Packs the chunk's survivors, or their positions in it, and returns their number. May write `chunk.size` elements.
template <bool Indices, Predicate P, typename T, typename Packed>
size_t pack_chunk(const scan::Chunk<T> chunk, const Test<P, T> test, Packed* packed) {
  constexpr simd::Tag<Packed> d;
  constexpr size_t kLanes = simd::kLanes<Packed>;
  const Tested<P, T>* next_tested = test.tested + chunk.begin + (chunk.next - chunk.data);
  auto positions = hn::Iota(d, 0);
  size_t count = 0;
  size_t at = 0;
#pragma GCC unroll 2
  for (; at + kLanes <= chunk.size; at += kLanes) {
    __builtin_prefetch(next_tested + at, 0, 2);
    const auto chosen = test.keeps(d, chunk.begin + at);
    if constexpr (Indices) {
      hn::StoreU(compress(d, positions, chosen), d, simd::as_lanes(packed + count));
    } else {
      if constexpr (P == Predicate::mask) __builtin_prefetch(chunk.next + at, 0, 2);
      hn::StoreU(compress(d, hn::LoadU(d, simd::as_lanes(chunk.data + at)), chosen), d, simd::as_lanes(packed + count));
    }
    count += hn::CountTrue(d, chosen);
    positions = hn::Add(positions, hn::Set(d, kLanes));
  }
  for (; at < chunk.size; ++at) {
    packed[count] = Indices ? static_cast<Packed>(at) : static_cast<Packed>(chunk.data[at]);
    count += test.keeps(chunk.begin + at);
  }
  return count;
}

template <Predicate P, typename T, bool Indices>
void select(const cpu::Context& context, Selected<Indices, T>* dst, u64* selected, const T* data, const bool* mask,
            u64 extent, T threshold) {
  using Out = Selected<Indices, T>;
  // Positions have as many lanes as what is tested.
  using Position = Conditional<sizeof(Tested<P, T>) == sizeof(i64), i64, i32>;
  using Packed = Conditional<Indices, Position, T>;
  const Test<P, T> test{tested_array<P>(data, mask), threshold};
  const bool stream = extent * sizeof(Out) >= simd::kStreamFromBytes;
  if constexpr (!Indices) {
    // A lone thread knows where its survivors go.
    if (!stream && scan::workers_for(context, extent) == 1) {
      *selected = pack_chunk<false>(scan::Chunk<T>{0, extent, data, data}, test, dst);
      return;
    }
  }
  const auto pack = [=](const scan::Chunk<T>& chunk, Packed* packed) {
    return pack_chunk<Indices>(chunk, test, packed);
  };
  const auto write = [=](const scan::Chunk<T> chunk, const Packed* packed, u64 before, u64 count) {
    simd::write_range(simd::as_lanes(dst) + before, count, stream, [=](size_t at) {
      constexpr simd::Tag<Out> d;
      const auto survivors = hn::LoadU(hn::Rebind<simd::Lane<Packed>, simd::Tag<Out>>{}, simd::as_lanes(packed + at));
      if constexpr (Indices) {
        return hn::Add(hn::Set(d, static_cast<i64>(chunk.begin)), simd::widened(d, survivors));
      } else {
        return survivors;
      }
    });
  };
  *selected = scan::for_each_chunk<u64, Packed>(context, data, extent, pack, write);
}

}  // namespace accy::compaction
