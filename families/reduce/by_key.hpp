// Sums of runs on the CPU. Keys and sums of every type are widened to 64 bits, so that their vectors line up.
#pragma once

#include <accy/write.hpp>
#include <type_traits>
#include <utility>

#include "../compaction/compress.hpp"
#include "../scan/chain.hpp"
#include "../scan/lanes.hpp"
#include "../scan/wrapping.hpp"
#include "runs.hpp"

namespace accy::reduce {

// The runs that end in a chunk. The first one's sum lacks what earlier chunks hold of it.
template <typename S>
struct PackedRuns {
  // What the buffer holds for each element. It is used as two arrays, not as one of these.
  struct Room {
    uint64_t key;
    S sum;
  };

  explicit PackedRuns(Room* buffer)
      : keys(reinterpret_cast<uint64_t*>(buffer)), sums(reinterpret_cast<S*>(keys + scan::kChunk<Room>)) {}

  uint64_t* keys;
  S* sums;
};

// These two convert between a mask of up to 8 lanes and a bit for each.
template <typename D>
ACCY_INLINE u32 lanes_of(D d, hn::Mask<D> mask) {
  u8 bytes[8];
  hn::StoreMaskBits(d, mask, bytes);
  return bytes[0];
}

template <typename D>
ACCY_INLINE hn::Mask<D> mask_of(D d, u32 lanes) {
  const u8 bytes[8] = {static_cast<u8>(lanes)};
  return hn::LoadMaskBits(d, bytes);
}

// Scans a vector's lanes within their runs. `joined` has the lanes whose run reaches `Distance` lanes down.
template <u32 Distance = 1, typename D>
ACCY_INLINE hn::Vec<D> scan_runs(D d, hn::Vec<D> sums, u32 joined) {
  if constexpr (Distance >= hn::MaxLanes(D{})) {
    return sums;
  } else {
    constexpr hn::RebindToSigned<D> di;
    const auto source = hn::And(hn::Iota(di, -i64{Distance}), hn::Set(di, hn::MaxLanes(d) - 1));
    const auto below = hn::TableLookupLanes(sums, hn::IndicesFromVec(d, source));
    return scan_runs<2 * Distance>(d, hn::IfThenElse(mask_of(d, joined), hn::Add(sums, below), sums),
                                   joined & joined << Distance);
  }
}

// Packs the runs that end in a chunk of the keys. `values` are the chunk's.
template <typename K, typename T, typename S>
Runs<S> pack_runs(const scan::Chunk<K> chunk, const T* values, bool is_last, const PackedRuns<S> packed) {
  constexpr simd::Tag<S> d;
  constexpr simd::Tag<u64> dk;
  constexpr size_t kLanes = simd::kLanes<S>;
  constexpr size_t kBatch = 4;
  const auto load = [](auto tag, const auto* address) {
    using Narrow = simd::Lane<std::remove_cvref_t<decltype(*address)>>;
    return simd::widened(tag, hn::LoadU(hn::Rebind<Narrow, decltype(tag)>{}, simd::as_lanes(address)));
  };
  const T* next_values = values + (chunk.next - chunk.data);
  const size_t with_next_key = chunk.size - is_last;
  auto open_sums = hn::Zero(d);  // the same in every lane
  size_t ended = 0;
  size_t at = 0;
  for (; at + kBatch * kLanes <= with_next_key; at += kBatch * kLanes) {
    hn::Vec<simd::Tag<u64>> keys[kBatch];
    hn::Vec<simd::Tag<S>> terms[kBatch];
    u32 ends[kBatch], any_ends = 0;
#pragma GCC unroll 4
    for (size_t v = 0; v < kBatch; ++v) {
      const size_t first = at + v * kLanes;
      __builtin_prefetch(chunk.next + first, 0, 2);
      __builtin_prefetch(next_values + first, 0, 2);
      keys[v] = load(dk, chunk.data + first);
      terms[v] = load(d, values + first);
      ends[v] = lanes_of(dk, hn::Not(hn::Eq(keys[v], load(dk, chunk.data + first + 1))));
      any_ends |= ends[v];
    }
    if (any_ends == 0) {  // A long run needs no scan.
      for (size_t v = 1; v < kBatch; ++v) terms[0] = hn::Add(terms[0], terms[v]);
      open_sums = hn::Add(open_sums, hn::SumOfLanes(d, terms[0]));
      continue;
    }
#pragma GCC unroll 4
    for (size_t v = 0; v < kBatch; ++v) {
      const auto is_end = mask_of(d, ends[v]);
      const auto in_first_run = mask_of(d, ends[v] ^ (ends[v] - 1));
      const auto own = scan_runs(d, terms[v], ~ends[v] << 1);
      // Every sum starts from +0, as on the GPU, so that none is -0.
      const auto sums = hn::Add(own, hn::IfThenElseZero(in_first_run, open_sums));
      open_sums = scan::last_lane(d, hn::IfThenZeroElse(is_end, sums));
      hn::StoreU(compaction::compress(dk, keys[v], hn::RebindMask(dk, is_end)), dk, packed.keys + ended);
      hn::StoreU(compaction::compress(d, sums, is_end), d, packed.sums + ended);
      ended += __builtin_popcount(ends[v]);
    }
  }
  S sum = hn::GetLane(open_sums);
  for (; at < chunk.size; ++at) {
    sum += values[at];
    if (at < with_next_key && chunk.data[at] == chunk.data[at + 1]) continue;
    packed.keys[ended] = chunk.data[at];
    packed.sums[ended++] = std::exchange(sum, S{});
  }
  return {ended, sum};
}

// Sets dst[0, count) to `wide`, each narrowed to T.
template <typename T, typename Wide>
ACCY_INLINE void write_narrowed(T* dst, const Wide* wide, size_t count, bool stream) {
  simd::write_range(simd::as_lanes(dst), count, stream, [=](size_t at) {
    return simd::vector_of<T>([=](size_t lane) { return static_cast<T>(wide[at + lane]); });
  });
}

// K is unsigned.
template <typename K, typename T>
void by_key(const cpu::Context& context, K* unique_keys, T* sums, u64* runs, const K* keys, const T* values,
            u64 extent) {
  using Term = scan::Wrapping<T>;
  using S = Conditional<is_float<T>, double, uint64_t>;
  using Room = typename PackedRuns<S>::Room;
  const bool stream = extent * (sizeof(K) + sizeof(T)) >= simd::kStreamFromBytes;
  const auto pack = [=](const scan::Chunk<K>& chunk, Room* buffer) {
    const Term* terms = reinterpret_cast<const Term*>(values) + chunk.begin;
    return pack_runs(chunk, terms, chunk.begin + chunk.size == extent, PackedRuns<S>(buffer));
  };
  const auto write = [=](const scan::Chunk<K>&, Room* buffer, Runs<S> before, Runs<S> own) {
    if (own.ended == 0) return;
    const PackedRuns<S> packed(buffer);
    packed.sums[0] += before.open_sum;
    write_narrowed(unique_keys + before.ended, packed.keys, own.ended, stream);
    write_narrowed(sums + before.ended, packed.sums, own.ended, stream);
  };
  *runs = scan::for_each_chunk<Runs<S>, Room>(context, keys, extent, pack, write).ended;
}

}  // namespace accy::reduce
