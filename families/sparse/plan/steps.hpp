// A plan on a CPU: the header, a table of tasks, and each task's blocks.
//
// A block is a run of rows. It is multiplied in steps: a step is a vector of values, with a row in each lane, and a way
// to fetch the vector of x that goes with it. Gathering x lane by lane is slow, so the cheapest way is taken first:
//
//   1. A slice is as many adjacent rows as a vector has lanes. Where their columns lie close together, a step reads
//      x in one vector (a diagonal), or picks it from two wide ones (windows). The slices store all of the block's y.
//   2. What they leave of each row is cut into strands, which lie in one band of 2^16 columns. Strands of about one
//      length form a braid, whose steps gather. Braids come band by band, so that their part of x stays in the cache.
//   3. What fills no braid is added entry by entry.
//
// A block's bytes are a BlockHeader, the values of all steps, and then the records below, in the order of their use.
#pragma once

#include <bit>

#include "../products.hpp"
#include "header.hpp"

namespace accy::sparse::plan {

inline constexpr u32 kMostBlockRows = 1 << 16;
inline constexpr u32 kBandBits = 16;

// It takes a cache line, so that the values are aligned as the plan is.
struct BlockHeader {
  u32 rows;
  u32 steps;
  u32 braids;
  u32 singles;
  u32 bytes;  // to the next block
};

// Its diagonals follow it, and then its windows.
struct Slice {
  u16 diagonals;
  u16 windows;
};

struct Diagonal {
  u32 first_column;
};

// Gathering four lanes is faster than picking them from windows.
inline constexpr u32 kFewestWindowLanes = 8;
template <typename T>
inline constexpr bool kUsesWindows = simd::kLanes<T> >= kFewestWindowLanes;

template <typename T>
struct Windows {
  u32 first_columns[2];
  u8 picks[simd::kLanes<T>];  // lanes of the first window, or from kLanes on of the second
};

// `steps` Gathers follow it.
template <typename T>
struct Braid {
  u16 band;
  u16 steps;
  u16 rows[simd::kLanes<T>];
};

template <typename T>
struct Gather {
  u16 columns[simd::kLanes<T>];  // in the band
};

template <typename T>
struct [[gnu::packed]] Single {
  T value;
  u32 column;
  u16 row;
};

// Its blocks hold the rows that end in it. If it has a tail, one more block sums the row that goes on after it.
struct Task {
  u64 offset;
  u32 first_row;
  u32 rows;
  u32 has_tail;
};

// It follows from the extents alone, so a plan serves any number of threads, and gives the same sums with each. It is
// near a square root: more tasks balance better, and longer ones reuse more of x. It is part of the layout.
constexpr u32 task_count(u64 rows, u64 nnz) {
  const u64 path = rows + nnz;
  return path < 16384 ? 1 : 4u << std::bit_width(path >> 16) / 2;
}

// Each instruction set has its own.
inline constexpr u32 kCpuLayout =
    kLayoutOf<std::countr_zero(static_cast<u64>(HWY_TARGET)), kMostBlockRows, kBandBits, kFewestWindowLanes>;

}  // namespace accy::sparse::plan
