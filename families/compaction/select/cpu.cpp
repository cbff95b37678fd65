#include <accy/write.hpp>
#include <type_traits>

#include "../../scan/chain.hpp"
#include "../compress.hpp"
#include "../predicate.hpp"

namespace accy::compaction {

// Packs the chunk's survivors, or their positions in it, and returns their number. May write `chunk.size` elements.
template <Predicate P, bool Indices, typename T, typename Packed>
size_t pack_chunk(const scan::Chunk<T> chunk, T threshold, Packed* packed) {
  constexpr simd::Tag<T> d;
  constexpr simd::Tag<Packed> dp;
  constexpr size_t kLanes = simd::kLanes<T>;
  const auto thresholds = hn::Set(d, threshold);
  auto positions = hn::Iota(dp, 0);
  size_t count = 0;
  size_t at = 0;
#pragma GCC unroll 2
  for (; at + kLanes <= chunk.size; at += kLanes) {
    __builtin_prefetch(chunk.next + at, 0, 2);
    const auto values = hn::LoadU(d, chunk.data + at);
    const auto chosen = hn::RebindMask(dp, survives<P>(values, thresholds));
    hn::StoreU(compress(dp, Indices ? positions : hn::BitCast(dp, values), chosen), dp, packed + count);
    count += hn::CountTrue(dp, chosen);
    positions = hn::Add(positions, hn::Set(dp, kLanes));
  }
  for (; at < chunk.size; ++at) {
    packed[count] = Indices ? static_cast<Packed>(at) : static_cast<Packed>(chunk.data[at]);
    count += survives<P>(chunk.data[at], threshold);
  }
  return count;
}

// Out is T for values and i64 for indices.
template <Predicate P, typename T, typename Out>
void select(const cpu::Context& context, Out* dst, u64* selected, const T* data, u64 extent, T threshold) {
  constexpr bool kIndices = same_type<Out, i64>;
  using Packed = std::conditional_t<kIndices, i32, T>;
  using Lane = std::conditional_t<kIndices, int64_t, T>;
  const bool stream = extent * sizeof(Out) >= simd::kStreamFromBytes;
  if constexpr (!kIndices) {
    // A lone thread knows where its survivors go.
    if (!stream && scan::workers_for(context, extent) == 1) {
      *selected = pack_chunk<P, false, T>({0, extent, data, data}, threshold, dst);
      return;
    }
  }
  const auto pack = [=](const scan::Chunk<T>& chunk, Packed* packed) {
    return pack_chunk<P, kIndices>(chunk, threshold, packed);
  };
  const auto write = [=](const scan::Chunk<T> chunk, const Packed* packed, u64 before, u64 count) {
    simd::write_range(reinterpret_cast<Lane*>(dst) + before, count, stream, [=](size_t at) {
      constexpr simd::Tag<Lane> d;
      const auto survivors = hn::LoadU(hn::Rebind<Packed, simd::Tag<Lane>>{}, packed + at);
      if constexpr (kIndices) {
        return hn::Add(hn::Set(d, static_cast<Lane>(chunk.begin)), hn::PromoteTo(d, survivors));
      } else {
        return survivors;
      }
    });
  };
  *selected = scan::for_each_chunk<u64, Packed>(context, data, extent, pack, write);
}

}  // namespace accy::compaction
