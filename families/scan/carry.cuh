// Two ways for a block to learn the sum over the tiles before its own. In both, which numbers are added, and in what
// order, depends on the tile's index alone, so float sums give the same bits on every run.
//
// The whole block calls take_tile(), then announce() and before(), each with the tile's total. before() holds a
// barrier. For nested sums in f64, offsets() takes its place.
#pragma once

#include <accy/memory.cuh>
#include <accy/warp.cuh>

#include "nested.cuh"
#include "notes.cuh"
#include "sizes.hpp"

namespace accy::scan {

// Runs `compute` in the first warp alone, and gives its first lane's result to the block.
template <typename S, typename Compute>
ACCY_INLINE S from_first_warp(Compute compute) {
  __shared__ S result;
  if (warp_id() == 0) {
    const S value = compute();
    if (lane_id() == 0) result = value;
  }
  __syncthreads();
  return result;
}

// For inputs that stay in the L2 cache: the previous kernel wrote each tile's total, so nothing polls. A single tile
// needs no previous kernel.
template <typename S, typename Format = OneWord<S>>
class SummedCarry {
 public:
  using Note = typename Format::Note;

  ACCY_INLINE explicit SummedCarry(u64* words) : notes_(reinterpret_cast<Note*>(words)) {}

  // For the previous kernel.
  ACCY_INLINE void post(S total) const {
    if (threadIdx.x == 0) notes_[blockIdx.x] = Format::write(total);
  }

  ACCY_INLINE u32 take_tile() const { return blockIdx.x; }

  ACCY_INLINE void announce(S) const {}

  ACCY_INLINE S before(S) const {
    return from_first_warp<S>([&] { return warp_reduce(add_totals(lane_id(), kWarpSize, blockIdx.x)); });
  }

  // Each lane adds up a group of consecutive tiles.
  ACCY_INLINE Offsets<2> offsets(S) const {
    return from_first_warp<Offsets<2>>([&] {
      const u32 group_size = ceil_div(gridDim.x, kWarpSize);
      const u32 own_group = blockIdx.x / group_size;
      const u32 first = lane_id() * group_size;
      const S sum = add_totals(first, 1, smaller(first + group_size, blockIdx.x));
      return Offsets<2>{{__shfl_sync(kFullWarp, sum, own_group), serial_sum(sum, own_group)}};
    });
  }

 private:
  // Of the tiles `first`, `first + step` and so on, below `end`, in that order.
  ACCY_INLINE S add_totals(u32 first, u32 step, u32 end) const {
    constexpr u32 kInFlight = 4;
    S sum{};
    for (; first < end; first += kInFlight * step) {
      Note notes[kInFlight];
      ACCY_UNROLL
      for (u32 i = 0; i < kInFlight; ++i)
        notes[i] = first + i * step < end ? (notes_ + first)[i * step] : Format::write(S{});
      ACCY_UNROLL
      for (const Note note : notes) sum += Format::read(note);
    }
    return sum;
  }

  Note* notes_;
};

// One pass, by look-back through a tree. Level 0 has a note per tile, and each level above a note per 32 below, written
// by the last tile that it covers. Read in base 32, a tile's index says how many notes to add at each level. So a tile
// waits for a few totals at most, never for a chain of prefixes.
//
// `words` must be zero: kTicketWords, then tiles + tiles / (kSiblings - 1) notes.
template <typename S, typename Format = OneWord<S>>
class LookBackCarry {
 public:
  using Note = typename Format::Note;

  ACCY_INLINE explicit LookBackCarry(u64* words)
      : tickets_(words), tree_(reinterpret_cast<Note*>(words + kTicketWords)) {}

  // By ticket, so that a block waits only for blocks that have started.
  ACCY_INLINE u32 take_tile() {
    __shared__ u32 ticket;
    if (threadIdx.x == 0) ticket = static_cast<u32>(atomicAdd(tickets_, u64{1}));
    __syncthreads();
    return tile_ = ticket;
  }

  ACCY_INLINE void announce(S total) const {
    if (threadIdx.x == 0) store_relaxed(tree_ + tile_, Format::write(total));
  }

  ACCY_INLINE S before(S total) const {
    return from_first_warp<S>([&] {
      S sum{};
      look_back([&](u32, S sibling) { sum += sibling; }, [&] { return warp_reduce(sum) + total; });
      return warp_reduce(sum);
    });
  }

  // As before(), for a `+` that does not commute. join_lanes(value) adds up a warp's values in order, for all lanes.
  template <typename JoinLanes>
  ACCY_INLINE S before_in_order(S total, JoinLanes join_lanes) const {
    return from_first_warp<S>([&] {
      S sum{};
      const auto add = [&](u32 level, S sibling) {
        if (node(level) % kWarpSize != 0) sum = join_lanes(sibling) + sum;
      };
      look_back(add, [&] { return sum + total; });
      return sum;
    });
  }

  ACCY_INLINE auto offsets(S total) const {
    return from_first_warp<Offsets<kLevels>>([&] {
      Offsets<kLevels> result;
      const auto add = [&](u32 level, S sibling) {
        result.levels[level] = serial_sum(sibling, node(level) % kWarpSize);
        total += result.levels[level];
      };
      look_back(add, [&] { return total; });
      return result;
    });
  }

 private:
  ACCY_INLINE u32 node(u32 level) const { return tile_ >> (kLevelBits * level); }

  ACCY_INLINE Note* level_notes(u32 level) const {
    u32 offset = 0;
    ACCY_UNROLL
    for (u32 below = 0; below < level; ++below) offset += gridDim.x >> (kLevelBits * below);
    return tree_ + offset;
  }

  // Each lane reads one earlier sibling of the tile's node.
  ACCY_INLINE Note poll(u32 level) const {
    const u32 sibling = node(level) / kWarpSize * kWarpSize + lane_id();
    return sibling < node(level) ? load_relaxed(level_notes(level) + sibling) : Format::write(S{});
  }

  // Level by level, calls add(level, this lane's sibling or zero). Where the tile completes a node, node_total() must
  // give the sum of the tile and all siblings so far.
  template <typename Add, typename NodeTotal>
  ACCY_INLINE void look_back(Add add, NodeTotal node_total) const {
    Note notes[kLevels];
    ACCY_UNROLL
    for (u32 level = 0; level < kLevels; ++level) notes[level] = poll(level);

    bool completes_parent = true;
    ACCY_UNROLL
    for (u32 level = 0; level < kLevels; ++level) {
      while (!is_present(notes[level])) {
        pause_polling();
        notes[level] = poll(level);
      }
      add(level, Format::read(notes[level]));
      completes_parent = completes_parent && node(level) % kWarpSize == kWarpSize - 1 && level + 1 < kLevels;
      if (completes_parent) {
        const S parent_total = node_total();
        if (lane_id() == 0) store_relaxed(level_notes(level + 1) + node(level + 1), Format::write(parent_total));
      }
    }
  }

  u64* tickets_;
  Note* tree_;
  u32 tile_ = 0;
};

}  // namespace accy::scan
