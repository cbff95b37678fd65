#include <accy/write.hpp>
#include <type_traits>

#include "../../scan/chain.hpp"
#include "../compress.hpp"
#include "../predicate.hpp"

namespace accy::compaction {

// Packs the chunk's survivors, or their positions in it, and returns their number.
template <Predicate P, bool Indices, typename T, typename Packed>
size_t pack_chunk(const scan::Chunk<T> chunk, T threshold, Packed* packed) {
  constexpr simd::Tag<T> d;
  constexpr simd::Tag<Packed> dp;
  constexpr size_t kLanes = simd::kLanes<T>;
  const auto thresholds = hn::Set(d, threshold);
  auto positions = hn::Iota(dp, 0);
  size_t count = 0;
  const auto pack = [&](simd::Vec<T> values, auto chosen) {
    count +=
        compress_store(Indices ? positions : hn::BitCast(dp, values), hn::RebindMask(dp, chosen), dp, packed + count);
    positions = hn::Add(positions, hn::Set(dp, kLanes));
  };
  size_t at = 0;
  for (; at + kLanes <= chunk.size; at += kLanes) {
    __builtin_prefetch(chunk.next + at, 0, 2);
    const auto values = hn::LoadU(d, chunk.data + at);
    pack(values, survives<P>(values, thresholds));
  }
  const auto rest = simd::load_first(d, chunk.data + at, chunk.size - at);
  pack(rest, hn::And(survives<P>(rest, thresholds), hn::FirstN(d, chunk.size - at)));
  return count;
}

// Out is T for values and i64 for indices.
template <Predicate P, typename T, typename Out>
void select(const cpu::Context& context, Out* dst, u64* selected, const T* data, u64 extent, T threshold) {
  constexpr bool kIndices = same_type<Out, i64>;
  using Packed = std::conditional_t<kIndices, i32, T>;
  using Lane = std::conditional_t<kIndices, int64_t, T>;
  const bool stream = extent * sizeof(Out) >= simd::kStreamFromBytes;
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
