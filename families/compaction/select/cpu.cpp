#include <accy/write.hpp>

#include "../../scan/chain.hpp"
#include "../compress.hpp"
#include "../predicate.hpp"

namespace accy::compaction {

// Which of the elements from `tested` on survive, as a mask for `d`.
template <Predicate P, typename D, typename Item>
ACCY_INLINE hn::Mask<D> test_vector(D d, const Item* tested, Item threshold) {
  if constexpr (P == Predicate::mask) {
    constexpr hn::RebindToUnsigned<D> du;
    const auto flags = simd::widened(hn::Rebind<u32, D>{}, hn::LoadU(hn::Rebind<u8, D>{}, tested));
    return hn::RebindMask(d, survives<P>(simd::widened(du, flags), hn::Zero(du)));
  } else {
    constexpr simd::Tag<Item> di;
    return hn::RebindMask(d, survives<P>(hn::LoadU(di, simd::as_lanes(tested)), hn::Set(di, threshold)));
  }
}

// Packs the chunk's survivors, or their positions in it, and returns their number. May write `chunk.size` elements.
template <Predicate P, bool Indices, typename T, typename Packed>
size_t pack_chunk(const scan::Chunk<T> chunk, const bool* mask, Tested<P, T> threshold, Packed* packed) {
  constexpr simd::Tag<Packed> d;
  constexpr size_t kLanes = simd::kLanes<Packed>;
  constexpr bool kHasMask = P == Predicate::mask;
  const Tested<P, T>* tested = tested_array<P>(chunk.data, kHasMask ? mask + chunk.begin : nullptr);
  auto positions = hn::Iota(d, 0);
  size_t count = 0;
  size_t at = 0;
#pragma GCC unroll 2
  for (; at + kLanes <= chunk.size; at += kLanes) {
    if (kHasMask) __builtin_prefetch(tested + (chunk.next - chunk.data) + at, 0, 2);
    if (!kHasMask || !Indices) __builtin_prefetch(chunk.next + at, 0, 2);
    const auto chosen = test_vector<P>(d, tested + at, threshold);
    auto items = positions;
    if constexpr (!Indices) items = hn::LoadU(d, simd::as_lanes(chunk.data + at));
    hn::StoreU(compress(d, items, chosen), d, simd::as_lanes(packed + count));
    count += hn::CountTrue(d, chosen);
    positions = hn::Add(positions, hn::Set(d, kLanes));
  }
  for (; at < chunk.size; ++at) {
    packed[count] = Indices ? static_cast<Packed>(at) : static_cast<Packed>(chunk.data[at]);
    count += survives<P>(tested[at], threshold);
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
  const bool stream = extent * sizeof(Out) >= simd::kStreamFromBytes;
  if constexpr (!Indices) {
    // A lone thread knows where its survivors go.
    if (!stream && scan::workers_for(context, extent) == 1) {
      *selected = pack_chunk<P, false, T>({0, extent, data, data}, mask, threshold, dst);
      return;
    }
  }
  const auto pack = [=](const scan::Chunk<T>& chunk, Packed* packed) {
    return pack_chunk<P, Indices>(chunk, mask, threshold, packed);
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
