// Sums of runs on the CPU. Each chunk finds its runs, and then sums them in 64 bits.
#pragma once

#include <accy/write.hpp>
#include <algorithm>

#include "../scan/chain.hpp"
#include "../scan/wrapping.hpp"
#include "runs.hpp"
#include "segments.hpp"

namespace accy::reduce {

// A chunk's buffer. The first run's sum lacks what earlier chunks hold of it.
template <typename S>
struct ChunkRuns {
  // What the buffer holds for each element. It is used as two arrays, not as one of these.
  struct Room {
    S sum;
    i64 bound_and_spare;
  };

  static_assert((scan::kChunk<Room> + 1 + kSpareSegments) * (sizeof(S) + sizeof(i32)) <=
                scan::kChunk<Room> * sizeof(Room));

  explicit ChunkRuns(Room* buffer)
      : sums(reinterpret_cast<S*>(buffer)),
        bounds(reinterpret_cast<i32*>(sums + scan::kChunk<Room> + kSpareSegments)) {}

  S* sums;
  i32* bounds;
};

template <u32 Width, typename T, typename S>
void sum_runs_by(const T* values, Segments<S> runs) {
  sum_segments<Width>(runs, [=](i64 k) {
    constexpr NarrowTag<S, Width> d;
    return simd::widened(d, hn::LoadU(hn::Rebind<simd::Lane<T>, decltype(d)>{}, simd::as_lanes(values) + k));
  });
}

inline constexpr u32 kWidestRun = 16;

// It reads up to kWidestRun values past the runs. The width is one that most runs fit in.
template <typename T, typename S>
void sum_runs(const T* values, Segments<S> runs) {
  if (runs.terms() == runs.count) {
    for (size_t i = 0; i < runs.count; ++i) runs.sums[i] = S{} + values[i];
    return;
  }
  if (4 * runs.terms() <= 5 * runs.count) return sum_runs_by<2>(values, runs);
  if (runs.terms() <= 2 * runs.count) return sum_runs_by<4>(values, runs);
  if (runs.terms() <= 4 * runs.count) return sum_runs_by<8>(values, runs);
  sum_runs_by<kWidestRun>(values, runs);
}

// Sets dst[0, count) to element(i), narrowed to T. That is asked for up to a vector more.
template <typename T, typename Element>
ACCY_INLINE void write_each(T* dst, size_t count, bool stream, Element element) {
  simd::write_range(simd::as_lanes(dst), count, stream, [=](size_t at) {
    return simd::vector_of<T>([=](size_t lane) { return static_cast<T>(element(at + lane)); });
  });
}

// K is unsigned.
template <typename K, typename T>
void by_key(const cpu::Context& context, K* unique_keys, T* sums, u64* runs, const K* keys, const T* values,
            u64 extent) {
  using Term = scan::Wrapping<T>;
  using S = Conditional<is_float<T>, double, uint64_t>;
  using Room = typename ChunkRuns<S>::Room;
  const bool stream = extent * (sizeof(K) + sizeof(T)) >= simd::kStreamFromBytes;
  const auto sum_chunk = [=](const scan::Chunk<K>& chunk, Room* buffer) -> Runs<S> {
    const ChunkRuns<S> own(buffer);
    const u64 end = chunk.begin + chunk.size;
    const u32 count = find_runs(chunk.data, chunk.size, own.bounds, values + chunk.begin);
    const Term* terms = reinterpret_cast<const Term*>(values) + chunk.begin;
    Term padded[scan::kChunk<Room> + kWidestRun];
    if (extent - end < kWidestRun) {
      std::fill_n(std::copy_n(terms, chunk.size, padded), kWidestRun, Term{});
      terms = padded;
    }
    sum_runs(terms, Segments<S>{own.bounds, count, own.sums});
    // What is read past the last run must be a place in the chunk.
    static_assert(simd::kLanes<K> <= kSpareSegments);
    std::fill_n(own.bounds + count, kSpareSegments, 0);
    const bool goes_on = end < extent && keys[end - 1] == keys[end];
    return {count - goes_on, goes_on ? own.sums[count - 1] : S{}};
  };
  const auto write = [=](const scan::Chunk<K>& chunk, Room* buffer, Runs<S> before, Runs<S> total) {
    if (total.ended == 0) return;
    const ChunkRuns<S> own(buffer);
    own.sums[0] += before.open_sum;
    write_each(unique_keys + before.ended, total.ended, stream,
               [own, from = chunk.data](size_t i) { return from[own.bounds[i]]; });
    write_each(sums + before.ended, total.ended, stream, [own](size_t i) { return own.sums[i]; });
  };
  *runs = scan::for_each_chunk<Runs<S>, Room>(context, keys, extent, sum_chunk, write).ended;
}

}  // namespace accy::reduce
