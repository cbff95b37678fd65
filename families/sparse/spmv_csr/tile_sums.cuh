// A block multiplies its rows' entries a tile at a time, whatever rows they belong to, and leaves the products in
// shared memory. There a team of threads adds up each row.
#pragma once

#include "../balance.cuh"
#include "../tiles.cuh"

namespace accy::sparse {

// A warp's part of a tile. Other rows' entries at either end are multiplied too, and never added.
template <u32 Strips, typename T, typename I>
ACCY_INLINE void multiply_strips(Accumulator<T>* products, Entries<T, I> entries, Range part, u32 stored) {
  using Vector = Packet<Accumulator<T>>;
  Quad<I> cols[Strips];
  Quad<T> values[Strips];
  Quad<Accumulator<T>> terms[Strips];
  load_tile(cols, entries.cols, part.begin, part.end, stored);
  load_tile(values, entries.values, part.begin, part.end, stored);
  multiply_tile(terms, entries, cols, values);
  ACCY_UNROLL
  for (u32 i = 0; i < Strips * kQuad; i += Vector::kSize) {
    Vector vector;
    ACCY_UNROLL
    for (u32 k = 0; k < Vector::kSize; ++k) vector[k] = terms[i / kQuad][i % kQuad + k];
    *as_vectors(products + quad_in_tile(i / kQuad) + i % kQuad) = vector;
  }
}

// Of `count` products that lie `Stride` apart.
template <u32 Stride, typename A>
ACCY_INLINE A add_products(const A* first, i32 count) {
  constexpr i32 kAtOnce = 6;
  A sum = 0;
#pragma unroll 1
  for (; count > 0; count -= kAtOnce, first += kAtOnce * Stride) {
    A products[kAtOnce];
    ACCY_UNROLL
    for (i32 i = 0; i < kAtOnce; ++i) products[i] = i < count ? first[i * Stride] : 0;
    ACCY_UNROLL
    for (const A product : products) sum += product;
  }
  return sum;
}

// A team is 2^shift of a warp's lanes, and takes a row at a time.
struct RowTeams {
  ACCY_INLINE u32 member() const { return threadIdx.x & ((1u << shift) - 1); }

  // Calls visit(row, its entries, whether it is one of `rows`). The lanes of a warp stay together.
  template <typename I, typename Visit>
  ACCY_INLINE void for_each_row(Offsets<I> offsets, Range rows, Visit visit) const {
#pragma unroll 1
    for (u32 first = rows.begin + (warp_id() * kWarpSize >> shift); first < rows.end; first += blockDim.x >> shift) {
      const u32 row = first + (lane_id() >> shift);
      visit(row, offsets.range(smaller(row, rows.end - 1)), row < rows.end);
    }
  }

  // Gives a team's first thread the sum of its `piece` of the products. The whole warp helps with one that is long.
  template <typename A>
  ACCY_INLINE A add(const A* products, Range piece) const {
    constexpr u32 kMostPerThread = 30;
    const bool needs_warp = piece.size() >> shift > kMostPerThread;
    const u32 size = needs_warp ? 0 : piece.size();
    const Range share = {size * member() >> shift, size * (member() + 1) >> shift};
    Packet<A, 1> sum = {add_products<1>(products + piece.begin + share.begin, share.size())};
    add_across_lanes(sum, 1, 1u << shift);
    for (u32 waiting = __ballot_sync(kFullWarp, needs_warp && member() == 0); waiting != 0;) {
      const u32 leader = pop_lane(waiting);
      const Range shared = range_of_lane(piece, leader);
      const u32 count = (shared.size() + kWarpSize - 1 - lane_id()) / kWarpSize;
      const A total = warp_reduce(add_products<kWarpSize>(products + shared.begin + lane_id(), count));
      if (lane_id() == leader) sum[0] = total;
    }
    return sum[0];
  }

  u32 shift;
};

// The rows of one block. It needs dynamic shared memory for `Strips` strips of products for each warp.
template <typename T, typename I, u32 Strips>
struct TileSums {
  using A = Accumulator<T>;

  // Calls store(row, its entries, sum) for each row that takes(its entries) wants. That may shorten them, and must
  // leave them among `all`. Returns false, having stored nothing, unless the rows `are_sound` in every thread.
  template <typename Takes, typename Store>
  ACCY_INLINE bool sum(Range all, bool are_sound, Takes takes, Store store) const {
    __shared__ A carries[2];  // of the row that goes on from one tile to the next
    A* const products = dynamic_shared<A>();
    const u32 part = warp_id() * Strips * kStrip;
    for (u32 index = 0;; ++index) {
      const u32 base = all.begin - all.begin % kWarpSize + index * blockDim.x * Strips * kQuad;
      const Range tile = {base, smaller(base + blockDim.x * Strips * kQuad, all.end)};
      if (part < tile.size())
        multiply_strips<Strips>(products + part, entries, {tile.begin + part, tile.end}, offsets.stored);
      if (!__syncthreads_and(are_sound)) return false;
      teams.for_each_row(offsets, rows, [&](u32 row, Range whole, bool exists) {
        Range own = whole;
        const bool is_here = exists && takes(own) && own.begin <= tile.end && (index == 0 || own.end > tile.begin);
        const Range piece = {larger(own.begin, tile.begin) - tile.begin, smaller(own.end, tile.end) - tile.begin};
        A sum = teams.add(products, is_here ? piece : Range{0, 0});
        if (!is_here || teams.member() != 0) return;
        if (own.begin <= tile.begin && index != 0) sum += carries[(index - 1) % 2];
        if (own.end > tile.end) {
          carries[index % 2] = sum;
        } else {
          store(row, whole, sum);
        }
      });
      if (tile.end == all.end) return true;
      __syncthreads();
    }
  }

  Offsets<I> offsets;
  Entries<T, I> entries;
  Range rows;
  RowTeams teams;
};

}  // namespace accy::sparse
